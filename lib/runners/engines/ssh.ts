// OpenSSH. No engine keeps track of the job, so a second oma on the host finds and ends it by its marker.
import { bootstrapCommand } from "../link/bootstrap";
import { Link } from "../link/link";
import type { Engine, JobIdentity } from "./engine";

const ENDING_SILENCE_MS = 10_000;
const ENDING_PATIENCE_MS = 60_000;
const EXIT_PATIENCE_MS = 1000;

export const ssh: Engine = {
  variables: [],
  // By default sshd starts to drop connections when 10 have not yet logged in.
  maxConnecting: 8,
  endsWithItsOma: true,

  locate: async (_, runner) => ({ host: runner.ssh }),
  connect: (job) => sshCommand(job, job.command, job.silenceMs),

  async end(client, job) {
    const command = bootstrapCommand({ marker: job.marker, path: job.address.path, silenceMs: ENDING_SILENCE_MS });
    const link = new Link(client.invocation(sshCommand(job, command, ENDING_SILENCE_MS)));
    const timer = setTimeout(() => link.hangUp("the host did not confirm that the job is gone"), ENDING_PATIENCE_MS);
    try {
      await link.greet(ENDING_SILENCE_MS);
      await link.send({ type: "end" });
      await link.expect("bye");
      return true;
    } finally {
      clearTimeout(timer);
      await link.close(EXIT_PATIENCE_MS);
    }
  },
};

function sshCommand({ address }: JobIdentity, command: string[], silenceMs: number): string[] {
  const seconds = Math.max(10, Math.ceil(silenceMs / 1000));
  const settings = [
    "BatchMode=yes",
    `ConnectTimeout=${seconds}`,
    `ServerAliveInterval=${seconds}`,
    "ServerAliveCountMax=1",
    // The task is to get neither the user's keys nor a way back into this machine.
    "ForwardAgent=no",
    "ForwardX11=no",
    "ClearAllForwardings=yes",
    "RequestTTY=no",
    "RemoteCommand=none",
    // A job that became the master of a shared connection would take the others with it when it ends.
    "ControlMaster=no",
  ];
  // ssh hands one line to the user's login shell.
  const line = command.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  return ["ssh", ...settings.flatMap((setting) => ["-o", setting]), "--", address.host ?? "", `exec ${line}`];
}
