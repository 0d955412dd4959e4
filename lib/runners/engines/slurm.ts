// Slurm. `srun` queues the job and carries the stream, and the job's comment holds its marker.
import { type Client, type Engine, type JobIdentity, linesOf, option } from "./engine";

/** The reasons for waiting that the end of other jobs does not remove. */
const HOPELESS = /^(Partition(Config|NodeLimit|TimeLimit)|BadConstraints|Invalid(Account|QOS)|(QOS|Assoc)Max\w+PerJob)/;
const LIMIT_HINT =
  "it asks for more CPUs, memory or time than is allowed there. Its time is what the deadline leaves, " +
  "unless the runner's options give --time";

/** The job gets none of this machine's variables, so a login shell sets up the node's own. */
const LOG_IN = 'USER=$(id -un); eval "HOME=~$USER"; export USER HOME; exec /bin/sh -lc \'exec "$@"\' oma "$@"';

export const slurm: Engine = {
  variables: ["SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS"],
  // `srun` hands these to the job, and inside an allocation starts a step by them. The last two filter our queries.
  hiddenVariables: /^(SLURM_(?!CONF|CLUSTERS$|ACCOUNT$|PARTITION$|QOS$)|SQUEUE_|SCANCEL_)/,

  async locate(client) {
    await client.ask(["squeue", "--noheader", "--me", "--name=oma"]);
    return {};
  },

  connect({ name, marker, runner, command, backstopSeconds }) {
    const { partition, account, cpus, memory_mb, options = [] } = runner.slurm ?? {};
    return [
      "srun",
      "--chdir=/",
      ...option("partition", partition),
      ...option("account", account),
      ...option("cpus-per-task", cpus),
      ...option("mem", memory_mb, "M"),
      ...option("time", backstopSeconds && Math.ceil(backstopSeconds / 60)),
      // Of two settings the later counts, so the user's may replace those above and not those below.
      ...options,
      `--job-name=${name}`,
      `--comment=${marker}`,
      "--nodes=1",
      "--ntasks=1",
      "--export=NONE",
      "--quiet",
      ...["/bin/sh", "-c", LOG_IN, "oma", ...command],
    ];
  },

  async find(client, job) {
    const [found] = await list(client, job);
    if (found?.state !== "PENDING" || found.reason === "None") return { state: "queued" };
    const { id, reason } = found;
    if (!HOPELESS.test(reason)) return { state: "queued", detail: `Slurm job ${id} waits for ${reason}` };
    const hint = reason.startsWith("Invalid") ? "" : `: ${LIMIT_HINT}`;
    return { state: "failed", detail: `Slurm can never start the job (${reason})${hint}` };
  },

  async end(client, job) {
    const found = await list(client, job);
    const ids = found.filter(({ state }) => state !== "COMPLETING").map(({ id }) => id);
    if (ids.length > 0) await client.ask(["scancel", "--quiet", ...ids]);
    return found.length === 0;
  },
};

async function list(client: Client, job: JobIdentity): Promise<{ id: string; state: string; reason: string }[]> {
  const query = ["squeue", "--noheader", "--all", "--me", `--name=${job.name}`, "--format=%k|%i|%T|%r"];
  return linesOf(await client.ask(query))
    .map((line) => line.split("|"))
    .filter(([comment]) => comment === job.marker)
    .map(([, id = "", state = "", reason = ""]) => ({ id, state, reason }));
}
