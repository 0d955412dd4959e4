import { expect, test } from "vitest";
import { expectExit } from "../runners/support/project";
import {
  expectCauseNamed,
  expectQueuedJobNeverStarts,
  keepsEveryPromise,
  projectWith,
  until,
  words,
} from "./support/suite";

const engine = {
  runner: { slurm: { cpus: 1, memory_mb: 100 } },
  client: "srun",
  jobs: () => words("squeue", "--noheader", "--format=%j"),
  async startBystander(name, ...options) {
    const [id] = words(
      "sbatch",
      "--parsable",
      `--job-name=${name}`,
      "--output=/dev/null",
      ...options,
      "--wrap=exec sleep 9999",
    );
    await until(() => words("squeue", "--noheader", `--jobs=${id}`, "--format=%T")[0] === "RUNNING");
    return async () => {
      words("scancel", id);
      await until(() => !engine.jobs().includes(name));
    };
  },
  kill: ({ name }) => words("scancel", `--name=${name}`),
};

keepsEveryPromise(engine);

test("a queued job shows as queued, spends the budget, and never starts after the stop", async () => {
  const endBlocker = await engine.startBystander("blocker", "--ntasks=3");
  await expectQueuedJobNeverStarts(engine, engine.runner, /waits for Resources/, endBlocker);
});

test("a queued job leaves the queue when oma is killed", async () => {
  const endBlocker = await engine.startBystander("blocker", "--ntasks=3");
  const box = projectWith(engine.runner);
  const oma = box.startTask({ run: "true" });
  await expect.poll(() => oma.output.stderr).toContain("waits for");

  oma.kill("SIGKILL");

  await expect.poll(() => engine.jobs().sort()).toEqual(["blocker", "bystander"]);
  await endBlocker();
});

test("a job has the engine's own time limit, also when oma runs inside an allocation", async () => {
  const box = projectWith(engine.runner, { env: { SLURM_JOB_ID: "1", SLURM_NTASKS: "2" } });

  expectExit(await box.runTask({ run: 'squeue -h -j "$SLURM_JOB_ID" -o "%j %l" >job.txt' }, "--timeout", "570s"), 0);

  expect(box.onBranch("job.txt")).toBe(`${box.events("remote-job")[0].name} 10:00`);
});

test("a job that no node can hold is named", () => expectCauseNamed({ slurm: { cpus: 64 } }, /never start.*more CPUs/));
test("a wrong partition is named", () => expectCauseNamed({ slurm: { partition: "absent" } }, /invalid partition/i));
test("a job that is too long for its partition is named", () =>
  expectCauseNamed({ slurm: { partition: "short" } }, /never start.*or time/, { flags: ["--timeout", "1h"] }));
