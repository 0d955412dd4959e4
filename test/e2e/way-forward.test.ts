import { expect, test } from "vitest";
import { hang, Project } from "./project";

const UNTIL_FIXED = 'test -e "$P/fixed"';

/** Mends the cause, and then types the last line of `stderr` into a shell. */
async function goOn(box, { stderr }, options = {}) {
  box.write("fixed", "");
  const [, line] = /^To go on: (.*)$/m.exec(stderr);
  const result = await box.sh(line, options);
  expect(result.code, `${line}\n${result.stderr}`).toBe(0);
  expect(JSON.parse(result.stdout).tasks).toMatchObject([{ status: "completed" }]);
  return line;
}

test("after all attempts are used up", async () => {
  const box = new Project();
  await goOn(box, await box.parallel([{ run: UNTIL_FIXED, retries: 3, backoff_seconds: 0 }]));
});

test("after the task's own timeout", async () => {
  const box = new Project();
  await goOn(box, await box.spawnAgent(`${UNTIL_FIXED} || sleep 600`, "--task-timeout-seconds=2"));
});

test("for a task whose plan says that it is not to be retried unasked", async () => {
  const box = new Project();
  box.plan({ id: "dev", agent: "dev" });
  await goOn(box, await box.spawnAgent(UNTIL_FIXED));
});

test("from outside the project", async () => {
  const box = new Project();
  const words = ["agent", "spawn", "dev", UNTIL_FIXED, "s", "--project-root", box.dir];
  await goOn(box, await box.oma(words, { cwd: "../home" }), { cwd: "../home" });
});

test("after a cancel, when the next round's id is taken, and with the cap of the command line", async () => {
  const box = new Project();
  await box.oma(["run", "--session-id", "s-r2", "true"]);
  const oma = box.startParallel([{ run: `${UNTIL_FIXED} || { ${hang()}; }` }], "--max-tokens=500");
  await box.until("started");
  await box.agent("cancel", "s");

  expect(await goOn(box, await oma.done)).toMatch(/--as s-r3 .*--max-tokens 500/);
});

test("no line is offered under a cap that admits no agent", async () => {
  const { code, stderr } = await new Project().withClaude().spawnAgent("true", "--vendor=claude", "--max-cost=0");

  expect(code).toBe(123);
  expect(stderr).not.toContain("To go on");
});
