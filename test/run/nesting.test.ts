import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { hasNamespaces, IN_PID_NAMESPACE } from "../../scripts/namespace";
import { fakeClaude } from "../support/fake-claude";
import { Sandbox } from "../support/sandbox";
import { ENDLESS_GRACE, expire } from "../support/sessions";

const outer = (script, ...flags) => ["run", "--session-id", "outer", "--timeout", "1h", ...flags, "sh", "-c", script];

test("a child session cannot outlast its parent", async () => {
  const show = "printenv OMA_EXECUTION_DEADLINE";
  const { stdout, stderr } = await new Sandbox().oma(outer(`${show}; oma run --timeout 2h ${show}`));
  const [parents, childs] = stdout.split("\n");
  expect(childs).toBe(parents);
  expect(stderr).toContain("--timeout has no effect: OMA_EXECUTION_DEADLINE is earlier");
});

test.each(["outer", "child"])("a nested command's own flags end only its own runs, in session %s", async (id) => {
  const box = new Sandbox();
  const { code, stdout } = await box.oma(outer(`oma run --session-id ${id} --timeout 0.5 sleep 600; echo $?`));
  expect({ code, stdout }).toEqual({ code: 0, stdout: "124\n" });
  const { stopReason, deadline, startedAt } = await box.status("outer");
  expect(stopReason).toBeNull();
  expect(Date.parse(deadline) - Date.parse(startedAt)).toBe(3_600_000);
});

test("Ctrl-C to a nested command does not close the session", async () => {
  const box = new Sandbox();
  const script =
    "oma run --session-id outer sh -c 'touch ready; sleep 600' & until [ -e ready ]; do :; done; kill -INT $!; wait $!; echo $?";
  expect(await box.oma(outer(script))).toMatchObject({ code: 0, stdout: "130\n" });
  expect((await box.status("outer")).stopReason).toBeNull();
});

test.each([
  ["deadline", (box) => expire(box, "outer"), 124, "timeout"],
  ["cancel", (box) => box.oma(["agent", "cancel", "outer"]), 130, "cancelled"],
])("a %s flows down three levels, with one TERM", async (_name, stop, code, stopReason) => {
  const box = new Sandbox();
  box.write(
    "leaf",
    "trap 'echo TERM >>terms' TERM; sleep 600 & touch ready; wait; for i in $(seq 20); do sleep 0.02; done",
  );
  const grace = ENDLESS_GRACE.join(" ");
  const run = box.start(outer(`oma run ${grace} --session-id child oma run ${grace} bash leaf`, ...ENDLESS_GRACE));
  await box.until("ready");
  await stop(box);
  expect(await run.exited).toBe(code);
  expect(box.read("terms")).toBe("TERM\n");
  expect(box.processes()).toEqual([]);
  expect(await box.status("child")).toMatchObject({ stopReason, tasks: [{ state: stopReason }] });
});

test("usage counts up, and the parent's cap binds a child in another project", async () => {
  const box = new Sandbox();
  fakeClaude(box, { tokens: 70 });
  box.config({ session: { quota_cap: { tokens: 100 } } });
  box.write("../other/.agents/keep", "");
  const { stdout } = await box.oma(
    outer("cd ../other; for i in 1 2 3; do oma agent spawn a hi >/dev/null; echo $?; done"),
  );
  expect(stdout).toBe("0\n0\n123\n");
  expect(await box.status("outer")).toMatchObject({ spawns: 2, usage: { tokens: 140 } });
});

test("an unnamed run's session is kept if an agent has worked in it", async () => {
  const box = new Sandbox();
  fakeClaude(box);
  const script = 'oma agent spawn a hi "$OMA_EXECUTION_ID" >/dev/null && printf %s "$OMA_EXECUTION_ID"';
  const { stdout: id } = await box.oma(["run", "sh", "-c", script]);
  expect((await box.status(id)).tasks[1]).toMatchObject({ agent: "a", state: "completed" });
});

test("nested --no-wait is refused", async () => {
  const box = new Sandbox();
  fakeClaude(box);
  const result = await box.oma(outer("oma agent spawn a hi --no-wait"));
  expect(result).toMatchObject({
    code: 125,
    stderr: expect.stringContaining("--no-wait cannot be used under another oma"),
  });
});

test.runIf(hasNamespaces)("in a sandbox with read-only state it obeys the parent from the temp folder", async () => {
  const box = new Sandbox();
  const sandboxed = "mount --bind -o ro .agents .agents && oma run --session-id outer sh -c 'touch ready; sleep 600'";
  box.write("sandboxed", sandboxed);
  const run = box.start(outer(`${IN_PID_NAMESPACE.join(" ")} sh sandboxed`, "--grace-seconds", "2"));
  await box.until("ready");
  const [store] = readdirSync(box.env.TMPDIR).filter((name) => name.startsWith("oma-"));
  expect(readdirSync(`${box.env.TMPDIR}/${store}`)).toContainEqual(expect.stringMatching(/^outer-/));
  await expire(box, "outer");
  expect(await run.exited).toBe(124);
  expect(box.processes()).toEqual([]);
});

test("a run that a nested command begins expires with that command's own deadline", async () => {
  const box = new Sandbox();
  const id = `oma agent begin a t outer --timeout 3 | sed -n 's/.*"runId": "\\(.*\\)".*/\\1/p'`;
  const { stdout } = await box.oma(outer(`oma agent verify "$(${id})" -- sleep 600 >/dev/null; echo $?`));
  expect(stdout).toBe("124\n");
  expect(await box.status("outer")).toMatchObject({ stopReason: null, tasks: [{}, { id: "t", state: "timeout" }] });
});

test("a nested wait does not count the command that encloses it", async () => {
  const script = "oma run --session-id outer true; oma agent wait outer; echo $?";
  expect((await new Sandbox().oma(outer(script))).stdout).toBe("0\n");
});
