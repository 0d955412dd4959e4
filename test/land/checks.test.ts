import { expect, test } from "vitest";
import { COUNT, Repository } from "./repository";

test("good branches land with one run of their shared check, and landing again does nothing", async () => {
  const box = new Repository();
  await box.work({ a: "touch a", b: "touch b", idle: "true" }, { defaults: { verify: COUNT } });

  const { code, statuses } = await box.land();
  const tip = box.tip();

  expect([code, statuses]).toEqual([0, { a: "landed", b: "landed", idle: "landed" }]);
  expect(box.landed()).toEqual(["a", "b"]);
  expect(box.git("status", "--porcelain", "--branch")).toBe("## main");
  expect((await box.task("b")).landing).toMatchObject({ status: "landed", into: "main", commit: tip });
  expect((await box.land()).code).toBe(0);
  expect([box.tip(), box.checkRuns(), box.scratchCheckouts()]).toEqual([tip, 3 + 1, []]);
});

test("the culprit is named with its output, what needs it is skipped, and the rest lands", async () => {
  const box = new Repository({ ".gitignore": "built\n" });
  await box.work([
    { id: "good", run: "touch good" },
    { id: "bad", run: "touch bad" },
    { id: "child", run: "touch child", needs: ["bad"] },
    { id: "late", run: "touch late" },
  ]);

  // What a failed trial has built must not reach the next one.
  const { code, stdout } = await box.agent("land", "s", "--verify", "test -e bad && touch built; ! ls built");

  expect(code).toBe(1);
  expect(stdout).toMatch(/bad +failed +once it is merged into main, the check .* exited with 1\n +\| built\n +log: /);
  expect(stdout).toMatch(/child +skipped +it needs bad/);
  expect(box.landed()).toEqual(["good", "late"]);
});

test("branches that pass alone and fail together never both land, at once or in turn", async () => {
  const box = new Repository();
  box.git("branch", "in-turn");
  await box.work([
    { id: "a", run: "touch a", verify: "test -e a && test ! -e b" },
    { id: "b", run: "touch b", verify: "test -e b" },
  ]);

  await box.land();
  await box.land("a", "--into", "in-turn");
  const { statuses } = await box.land("b", "--into", "in-turn");

  expect([statuses, box.landed(), box.landed("in-turn")]).toEqual([{ b: "failed" }, ["a"], ["a"]]);
});

test("a task without a check does not land ahead of the task whose check it breaks", async () => {
  const box = new Repository();
  await box.work([
    { id: "unchecked", run: "touch bad" },
    { id: "checked", run: "touch good", verify: "test ! -e bad" },
  ]);

  expect([(await box.land()).statuses, box.landed()]).toEqual([{ unchecked: "failed", checked: "landed" }, ["good"]]);
});

test("a server that a trial's setup starts is gone before the next trial", async () => {
  const box = new Repository();
  const pid = '"$P/../server"';
  const setup = `if test -e ${pid} && kill -0 $(cat ${pid}); then exit 1; fi; sleep 600 & echo $! >${pid}`;
  await box.work(
    { good: "touch good", bad: "touch bad" },
    { defaults: { setup: `test -z "$TRIAL" || { ${setup}; }` } },
  );

  await box.oma(["agent", "land", "s", "--verify", `kill -0 $(cat ${pid}) && test ! -e bad`], { env: { TRIAL: "1" } });

  expect([box.landed(), box.processes()]).toEqual([["good"], []]);
});

test("checks run in the task's folder, with its variables, after its setup, beside its copied files", async () => {
  const box = new Repository({ ".gitignore": ".env\ninstalled\n", "app/index": "" });
  box.write("app/.env", "secret\n");
  const verify = `test -e .env -a -e installed -a -e index -a -e "$OMA_TASK_ID" -a "$MODE" = ci -a -n "$OMA_PORT" && ${COUNT}`;
  const defaults = { workspace: "app", copy: [".env"], setup: "touch installed", env: { MODE: "ci" }, verify };
  await box.work({ a: "touch a", b: "touch b" }, { defaults });

  const broken = await box.land("--verify", "false");
  expect(broken.tasks.b.reason).toContain("main fails even without this work");

  expect((await box.land()).code).toBe(0);
  expect([box.landed(), box.checkRuns(), box.has("app/installed")]).toEqual([["app/a", "app/b"], 2 + 2, false]);
});

test("a dry run only foretells conflicts; a real one leaves a task out unless it conflicted only with a culprit", async () => {
  const box = new Repository();
  await box.work({ bad: "echo bad >shared", good: "echo good >shared", rival: "echo rival >shared" });

  const journal = box.journal("s");
  const dry = await box.land("--dry-run", "--verify", COUNT, "--on-conflict", "agent");
  expect([dry.code, dry.statuses]).toEqual([1, { bad: "landed", good: "conflict", rival: "conflict" }]);
  expect([box.tip(), box.checkRuns(), box.journal("s")]).toEqual([box.first, 0, journal]);

  const { statuses, tasks } = await box.land("--verify", "! grep bad shared");

  expect(statuses).toEqual({ bad: "failed", good: "landed", rival: "conflict" });
  expect([tasks.bad.output, tasks.rival.reason]).toEqual(["bad\n", "it conflicts with main in shared"]);
  expect(box.read("shared")).toBe("good\n");
});
