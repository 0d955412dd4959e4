import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { test } from "vitest";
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
    const oma = allProcesses().find(({ command }) => command.startsWith("node -e") && command.includes(marker));
    process.kill(oma.pid, "SIGKILL");
  },
});

test("a host that cannot be reached is named", () => expectCauseNamed({ ssh: "nowhere" }, /Connection refused/));

test("more tasks at once than sshd lets log in at once all run", async () => {
  const tasks = Array.from({ length: 16 }, (_, index) => ({ id: `t${index}`, runner: "far", run: "true" }));

  expectExit(await projectWith({ ssh: "far" }).parallel(tasks), 0);
});
