// The tests call the hook as Claude Code would. test/real-vendors shows that the real CLIs do.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { Project, waitFor } from "./project";

const HOLD = `printf %s "$OMA_MAILBOX" >"$P/mailbox"; touch "$P/started"; ${waitFor("go")}`;

class Talk extends Project {
  async startClaude(prompt, ...flags) {
    this.withClaude();
    const oma = this.startSpawn(prompt, "--vendor=claude", ...flags);
    await this.until("started");
    return oma;
  }

  tell(words, ...flags) {
    return this.json("tell", "s", "dev", words, "--json", ...flags);
  }

  /** What the hook adds to the conversation after this event. */
  async hook(event = {}) {
    const settings = JSON.parse(this.lines("call-1.argv").at(-1).replace("--settings=", ""));
    const input = JSON.stringify({ hook_event_name: "PostToolUse", ...event });
    const env = { OMA_MAILBOX: this.read("mailbox") };
    const { code, stdout, stderr } = await this.sh(settings.hooks.PostToolUse[0].hooks[0].command, { input, env });
    expect([code, stderr]).toEqual([0, ""]);
    const { hookSpecificOutput, reason } = JSON.parse(stdout || "{}");
    return hookSpecificOutput?.additionalContext ?? reason ?? "";
  }

  async untilPosted(count) {
    const unread = () => readdirSync(this.read("mailbox")).filter((name) => name.endsWith(".unread"));
    await expect.poll(unread).toHaveLength(count);
  }
}

test("a message reaches the main agent once and as written, and tell and the summary say so", async () => {
  const box = new Talk();
  const oma = await box.startClaude(HOLD);
  const words = "- use \"tabs\" & `$(touch injected)`\n\u001b[2J'é'";
  expect(await box.hook({ tool_response: "x".repeat(500_000) })).toBe("");

  const told = box.tell(words);
  await box.untilPosted(1);

  expect(await box.hook({ agent_id: "helper" })).toBe("");
  const heard = await Promise.all([box.hook({ tool_input: { agent_id: "x" } }), box.hook()]);
  expect(heard.filter(Boolean)).toEqual([expect.stringContaining(words)]);
  expect(await told).toMatchObject({ code: 0, json: { state: "delivered" } });
  box.write("go", "");
  const { stderr } = await oma.done;
  expect(stderr).toMatch(/message "- use .*": delivered/);
  expect(stderr).not.toContain("\u001b");
  expect([box.has("injected"), box.has(box.read("mailbox").slice(box.dir.length))]).toEqual([false, false]);
});

test("a message that the agent never takes is queued, and then undelivered", async () => {
  const box = new Talk();
  const oma = await box.startClaude(HOLD);

  expect(await box.tell("first", "--wait-seconds=0")).toMatchObject({ code: 0, json: { state: "queued" } });
  const waiting = box.tell("second");
  await box.untilPosted(2);
  box.write("go", "");

  expect(await waiting).toMatchObject({ code: 1, json: { state: "undelivered", reason: "the task ended first" } });
  expect((await oma.done).stderr).toContain('message "first": not delivered');
  expect(await box.tell("third")).toMatchObject({ code: 1, json: { reason: "the task is completed" } });
});

test("a retry is briefed with the messages, whether or not the first attempt took them", async () => {
  const box = new Talk();
  const oma = await box.startClaude(HOLD, "--verify=test -e call-2.prompt", "--retries=1", "--backoff-seconds=0");
  await box.tell("TAKEN", "--wait-seconds=0");
  await box.untilPosted(1);
  await box.hook();
  await box.tell("MISSED", "--wait-seconds=0");

  box.write("go", "");
  await oma.done;

  expect(box.read("call-2.prompt")).toMatch(/TAKEN.*MISSED/s);
  expect((await box.task()).messages.map(({ state }) => state)).toEqual(["delivered", "delivered"]);
});

test("tell says when the vendor has no channel, and refuses bad input", async () => {
  const box = new Talk();
  box.startSpawn(HOLD);
  await box.until("started");

  const [deaf, ...refused] = await Promise.all([
    box.tell("hello"),
    box.agent("tell", "s", "dv", "hello"),
    box.agent("tell", "s", "dev", " "),
    box.agent("tell", "s", "dev", "é".repeat(4001)),
  ]);

  expect(deaf).toMatchObject({ code: 1, stderr: expect.stringContaining("shell has no channel") });
  expect(refused.map(({ code, stderr }) => `${code} ${stderr}`)).toEqual([
    expect.stringMatching(/^125 .*did you mean "dev"/),
    expect.stringMatching(/^125 .*is empty/),
    expect.stringMatching(/^125 .*over 8000 bytes/),
  ]);
});

test("the warning goes to each subagent once and to the main agent, but holds back no stop", async () => {
  const box = new Talk();
  await box.startClaude(HOLD, "--timeout=10m", "--warn-seconds=10m");
  await box.untilPosted(1);

  const heard = [];
  for (const event of [{ hook_event_name: "Stop" }, { agent_id: "../a" }, { agent_id: "../a" }, {}, {}])
    heard.push((await box.hook(event)).includes("Wrap up now"));

  expect(heard).toEqual([false, true, false, true, false]);
});

test("by default, nine tenths of a cap bring the warning", async () => {
  const box = new Talk({ session: { quota_cap: { tokens: 1000, interrupt: true } } });
  const message = { id: "m", model: "claude-sonnet-4-5", content: [], usage: { input_tokens: 900, output_tokens: 0 } };
  await box.startClaude(`echo '${JSON.stringify({ type: "assistant", message })}'; ${HOLD}`);

  await box.untilPosted(1);

  expect(await box.hook()).toMatch(/nine tenths of the spending cap.*Wrap up now/);
});
