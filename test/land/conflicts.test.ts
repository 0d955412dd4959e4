import { expect, test } from "vitest";
import { Repository } from "./repository";

const RIVALS = [
  { id: "a", run: "echo a >shared" },
  { id: "b", run: "echo b >shared" },
];

test.each([[[]], [["--squash"]]])(
  "an agent resolves a conflict, and its result is checked and lands %j",
  async (flags) => {
    const box = new Repository();
    box.write(".env", "secret\n");
    const tasks = [...RIVALS, { id: "child", run: "touch child", needs: ["b"] }];
    await box.work(tasks, { defaults: { copy: [".env"] } });
    box.env.RESOLVE = "echo ab >shared; touch helper";

    const { code, tasks: results } = await box.land("--on-conflict=agent", "--verify", "grep a shared", ...flags);

    expect([code, box.read("shared"), box.landed()]).toEqual([0, "ab\n", ["child", "helper", "shared"]]);
    expect(results.b.reason).toBe("an agent resolved its conflict");
    expect((await box.task("b")).subtasks).toMatchObject([{ id: "b.conflict", state: "completed" }]);
  },
);

test("no agent's word is taken for a resolution", async () => {
  const box = new Repository({ doomed: "base\n" });
  await box.work([...RIVALS, { id: "edit", run: "echo edit >doomed" }]);
  box.git("rm", "--quiet", "doomed");
  await box.land("a");
  box.git("commit", "--quiet", "--message=delete");
  const before = [box.tip(), box.tip("oma/s/b")];
  const outcomeOf = async (task, resolution) => {
    box.env.RESOLVE = resolution;
    const { status, reason } = (await box.land(task, "--on-conflict=agent", "--verify", "! grep wrong shared")).tasks[
      task
    ];
    return `${status}: ${reason}`;
  };

  expect(await outcomeOf("b", "git add shared")).toMatch(/^conflict: .*markers are left in shared/);
  expect(await outcomeOf("b", "git merge --abort")).toMatch(/^conflict: .*given up/);
  expect(await outcomeOf("b", "echo wrong >shared")).toMatch(/^failed: .*the check/);
  expect(await outcomeOf("edit", "true")).toMatch(/^conflict: .*nothing was done about doomed/);
  expect([box.tip(), box.tip("oma/s/b")]).toEqual(before);
});

test("the agent counts against the session's caps", async () => {
  const box = new Repository({}, { session: { quota_cap: { spawn_count: 2 } } });
  box.env.RESOLVE = "echo ab >shared";
  const tasks = RIVALS.map(({ id, run }) => ({ id, task: run }));

  const { code } = await box.parallel(tasks, "--land", "--on-conflict=agent");

  expect([code, box.read("shared")]).toEqual([1, "a\n"]);
  expect((await box.task("b")).landing).toMatchObject({
    status: "conflict",
    reason: expect.stringContaining("spawn_count"),
  });
});

test("a conflict between needs is resolved before the task starts, even by an agent that may not run git", async () => {
  const box = new Repository({}, { default_cli: "claude" });
  const denials = [{ tool_name: "Bash", tool_use_id: "1", tool_input: { command: "git add shared" } }];
  box.withClaude({ script: "echo ab >shared", result: { permission_denials: denials } });

  await box.work([...RIVALS, { id: "both", run: "cp shared seen", needs: ["a", "b"], on_conflict: "agent" }]);

  expect(box.git("show", "oma/s/both:seen")).toBe("ab");
  // The task's branch holds the resolution, so nothing is left to resolve when all three land.
  expect((await box.land()).statuses).toEqual({ a: "landed", b: "landed", both: "landed" });
  expect(box.read("shared")).toBe("ab\n");
});
