// An agent on a runner is admitted, counted and stopped by the session at home.
import { expect, test } from "vitest";
import { expectExit } from "./support/project";
import { withStandInSsh } from "./support/stand-in";

const print = (event) => `echo '${JSON.stringify(event)}'`;
const reply = (id, tokens) =>
  print({
    type: "assistant",
    message: { id, model: "mine", content: [], usage: { input_tokens: tokens, output_tokens: 0 } },
  });
const RESULT = print({ type: "result", subtype: "success", is_error: false, result: "the answer" });

/** Only the host has this Claude Code. */
function withRemoteClaude(script, options = {}) {
  const box = withStandInSsh(options);
  const opening = print({ type: "system", subtype: "init", session_id: "00000000-0000-4000-8000-000000000001" });
  box.write(
    "../host/bin/claude",
    `#!/bin/sh\ncat >prompt.txt\necho "$@" >argv.txt\n${opening}\n${script(box)}\n`,
    0o755,
  );
  return box;
}

const AGENT = { agent: "dev", task: "Work", vendor: "claude" };

test("usage comes home as it happens, and the session's cap stops the agent", async () => {
  const config = { prices: { mine: { input: 1000, output: 0 } } };
  const box = withRemoteClaude((project) => `${reply("a", 600)}; ${reply("b", 600)}; ${project.hang}`, { config });

  expectExit(await box.runTask(AGENT, "--max-cost", "1"), 123);

  expect(await box.task("t")).toMatchObject({ state: "quota", usage: { tokens: 1200, costUsd: 1.2 } });
  expect(box.remains()).toEqual([]);
});

test("each remote attempt counts against spawn_count", async () => {
  const box = withRemoteClaude(() => `date >>calls.txt; ${RESULT}`, {
    config: { session: { quota_cap: { spawn_count: 2 } } },
  });

  expectExit(await box.runTask({ ...AGENT, verify: "false", retries: 5 }), 123);

  expect(box.work("calls.txt").match(/\n/g)).toHaveLength(2);
});

test("an agent gets the answer of the task that it needs", async () => {
  const box = withRemoteClaude(() => RESULT);
  const first = { ...AGENT, id: "first", runner: "far" };

  expectExit(await box.parallel([first, { ...first, id: "t", needs: ["first"] }]), 0);

  expect(box.onBranch("prompt.txt")).toContain("> the answer");
});

test("candidates race in jobs of their own, and the winner's work becomes the task's branch", async () => {
  const box = withRemoteClaude(
    (project) => `mkdir "$HOME/won" || { ${project.hang}; } >&2; echo won >won.txt; ${RESULT}`,
  );

  expectExit(await box.runTask({ ...AGENT, candidates: 2, verify: "test -e won.txt" }), 0);

  expect([box.onBranch("won.txt"), box.events("remote-job").length, box.remains()]).toEqual(["won", 2, []]);
});

test("a resume starts from the checkpoint, in a new conversation, and says so", async () => {
  const box = withRemoteClaude((project) => `${project.hangOnce} >&2; ${RESULT}`);
  const oma = box.startTask(AGENT);
  await expect.poll(() => box.sleepers()).toHaveLength(2);
  oma.kill("SIGTERM");
  await oma.done;

  const resumed = await box.agent("resume", "s");

  expectExit(resumed, 0);
  expect(resumed.stderr).toContain("from the last checkpoint, in a new conversation");
  expect(box.onBranch("argv.txt")).not.toContain("--resume");
  expect(box.onBranch("prompt.txt")).toContain("cut short");
  expect([box.onBranch("early.txt"), box.log("2.answer.md")]).toEqual(["early", "the answer"]);
});
