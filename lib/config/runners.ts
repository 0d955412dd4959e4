// The config's `runners`: the places, other than this machine, where a task can run.
import * as v from "valibot";
import { count, key, positiveSeconds, word } from "./values";

/** These become arguments of the engine's client, which would take a leading dash for an option. */
const name = v.pipe(word, v.regex(/^[^\s-]\S*$/, "expected a name without spaces or a leading dash"));
const positiveCount = v.pipe(count, v.minValue(1));
const cpus = v.pipe(v.number(), v.minValue(0.001), v.maxValue(100_000));
const variableName = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, "expected the name of a variable, without a value"));
const folder = v.pipe(word, v.regex(/^\/[^:]*$/, "expected the absolute path of one folder"));

const image = v.pipe(name, v.description("It needs Node, git, sh and the agent's CLI."));
const memory_mb = key(positiveCount, "The engine's limit on memory.");

const container = v.strictObject({
  image,
  engine: key(v.picklist(["docker", "podman"]), "Default docker, or podman if there is no docker."),
  cpus: key(cpus, "The engine's limit on CPUs."),
  memory_mb,
  network: key(name, "The network to join, such as none or host."),
});

const srunOption = v.pipe(
  word,
  // These three would put the job where oma cannot find it again.
  v.regex(/^-(?!M|-cluster|-jobid)/, "expected one option such as --qos=high, other than -M, --clusters and --jobid"),
);

const slurm = v.strictObject({
  partition: key(name, "Default the cluster's."),
  account: key(name, "The account to charge."),
  cpus: key(positiveCount, "CPUs for each task."),
  memory_mb,
  options: key(v.array(srunOption), "More options for srun, such as --gres=gpu:1."),
});

const kubernetes = v.strictObject({
  image,
  context: key(name, "Default kubectl's current one."),
  namespace: key(name, "Default the context's."),
  cpus: key(cpus, "Requested, and the limit."),
  memory_mb,
  service_account: key(name, "The pod's. Its token is not mounted."),
  node_selector: key(v.record(v.string(), v.string()), "Labels that the node must have."),
});

const engines = {
  container: key(container, "A Docker or Podman container."),
  ssh: key(name, "A host, as ssh takes it: an alias, user@host or ssh://user@host:port."),
  slurm: key(slurm, "A Slurm job."),
  kubernetes: key(kubernetes, "A Kubernetes Job."),
};

const runner = v.pipe(
  v.strictObject({
    ...engines,
    pass_env: key(v.array(variableName), "The only variables that travel to the task."),
    path: key(v.array(folder), "Folders on the host that go before its PATH."),
    silence_seconds: key(v.pipe(positiveSeconds, v.minValue(1)), "A link this long silent counts as cut. Default 30."),
  }),
  v.check(
    (written) => Object.keys(engines).filter((engine) => engine in written).length === 1,
    `expected exactly one of ${Object.keys(engines).join(", ")}`,
  ),
);

export const runnersSchema = v.record(v.string(), runner);

export type RunnerConfig = v.InferOutput<typeof runner>;
