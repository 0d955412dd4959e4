import { spawn } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { allProcesses, expectExit } from "../runners/support/project";
import { expectCauseNamed, keepsEveryPromise, projectWith, until } from "./support/suite";

/** Each job has a folder on the host, and each bystander a process. */
function jobs() {
  const bystanders = allProcesses().flatMap(({ command }) => /^sh -c read _ (\S+)$/.exec(command)?.[1] ?? []);
  return [...bystanders, ...readdirSync("/run/job-tmp").filter((name) => name.startsWith("oma-job-"))];
}

keepsEveryPromise({
  runner: { ssh: "far" },
  client: "ssh",
  jobs,
  async startBystander(name) {
    const client = spawn("ssh", ["far", `exec sh -c 'read _' ${name}`]);
    await until(() => jobs().includes(name));
    return async () => {
      client.stdin.end();
      await until(() => !jobs().includes(name));
    };
  },
  kill({ marker }) {
    const oma = allProcesses().find(({ command }) => command.startsWith("node -") && command.includes(marker));
    process.kill(oma.pid, "SIGKILL");
  },
});

test("a host that cannot be reached is named", () => expectCauseNamed({ ssh: "nowhere" }, /Connection refused/));

test("more tasks at once than sshd lets log in at once all run", async () => {
  const tasks = Array.from({ length: 16 }, (_, index) => ({ id: `t${index}`, runner: "far", run: "true" }));

  expectExit(await projectWith({ ssh: "far" }).parallel(tasks), 0);
});

test("a host for which oma has no binaries runs its own oma, if that is of the same version", async () => {
  const box = projectWith({ ssh: "far" });
  box.config({ runners: { far: { ssh: "far", path: [box.path("../host")] } } });
  const disguise = box.write("../disguise.cjs", 'Object.defineProperty(process, "arch", { value: "vax" });');
  box.write("../host/node", `#!/bin/sh\nexec ${process.execPath} --require ${disguise} "$@"\n`, 0o755);

  box.write("../host/oma", "#!/bin/sh\necho 0.0.1\n", 0o755);
  expect((await box.runTask({ run: "true" })).stderr).toMatch(
    /no binaries for linux-vax, so install oma \S+ there; it has 0.0.1/,
  );
  box.write("../host/oma", box.read("../bin/oma"), 0o755);
  expectExit(await box.runTask({ run: "true" }), 0);
});

test.each(["--depth=1", "--filter=blob:none"])("a task runs in a folder of a clone made with %s", async (option) => {
  const box = projectWith({ ssh: "far" }, { files: { "part/file": "old" } });
  box.write("part/file", "new");
  box.git("commit", "--all", "--message=second");
  box.git("config", "uploadpack.allowFilter", "true");
  box.git("clone", "--quiet", option, `file://${box.dir}`, "../clone");
  const run = "git log --format=%s >log.txt; cat file >>log.txt; git add log.txt; git commit -qm third";
  box.write("../clone/tasks.yaml", { tasks: [{ id: "t", runner: "far", workspace: "part", run }] });

  expectExit(await box.oma(["agent", "parallel", "tasks.yaml", "--session-id", "s"], { cwd: "../clone" }), 0);

  expect(box.git("-C", "../clone", "show", "oma/s/t:part/log.txt")).toBe("second\nnew");
});

test("work that cannot be brought home fails the task, and stays on the host", async () => {
  const box = projectWith({ ssh: "far" });
  const oma = box.startTask({
    run: `echo started; until [ -e ${box.path("go")} ]; do sleep 0.1; done; echo job >README.md`,
  });
  await expect.poll(() => box.log("1.command.log")).toBe("started\n");
  const { path } = box.events("worktree")[0].worktree;

  writeFileSync(`${path}/README.md`, "a person's edit\n");
  box.write("go", "");

  expectExit(await oma.done, 1);
  const [, kept] = /brought home from (\S+):/.exec((await box.task("t")).reason);
  expect([readFileSync(`${kept}/README.md`, "utf8"), box.work("README.md")]).toEqual(["job\n", "a person's edit\n"]);
  rmSync(dirname(kept), { recursive: true });
});

test("a flood of output holds up neither the dead man's switch nor a stop", async () => {
  const box = projectWith({ ssh: "far", silence_seconds: 6 });
  const oma = box.startTask({ run: `sleep ${box.token} & yes`, max_log_mb: 4, retries: 1 });
  await expect.poll(() => box.log("1.command.log").length).toBeGreaterThan(1e6);

  oma.kill("SIGSTOP");
  await expect.poll(() => [...box.sleepers(), ...jobs()].filter((name) => name !== "bystander")).toEqual([]);
  oma.kill("SIGCONT");
  await expect.poll(() => box.log("2.command.log").length).toBeGreaterThan(1e6);
  await box.expire();

  expectExit(await oma.done, 124);
  expect((await box.task("t")).reason).toBe("the deadline passed (during the command)");
});

test("with oma frozen, the host keeps the deadline by itself", async () => {
  const box = projectWith({ ssh: "far", silence_seconds: 3600 });
  const oma = await box.startHanging();
  const journalOnHost = `/run/job-tmp/oma-job-${box.events("remote-job")[0].marker}/sessions/s/journal.jsonl`;

  await box.oma(["run", "--session-id", "s", "--timeout", "8s", "--", "true"]);
  await expect.poll(() => readFileSync(journalOnHost, "utf8")).toContain('"type":"deadline"');
  oma.kill("SIGSTOP");

  await expect.poll(() => box.sleepers()).toEqual([]);
  oma.kill("SIGCONT");
  expectExit(await oma.done, 124);
  expect(box.work("early.txt")).toBe("early\n");
});
