// Docker and Podman. A container gets no mount, and none of this machine's variables.
import { type Engine, type JobIdentity, type JobOrder, linesOf, option } from "./engine";

const MARKER_LABEL = "oma.marker";

export const docker: Engine = {
  variables: ["DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY"],

  async locate(client, _, { variables }) {
    const context = variables.DOCKER_HOST ? undefined : (await client.ask(["docker", "context", "show"])).trim();
    await client.ask(["docker", "ps", "--quiet", "--last=1"]);
    return { context };
  },

  // Docker has no limit on a container's time. The oma in the container is its first process, and keeps the deadline.
  connect: (job) => run(job, []),

  async end(client, job) {
    const cli = cliOf(job);
    const list = [...cli, "ps", "--all", "--quiet", "--no-trunc", `--filter=label=${MARKER_LABEL}=${job.marker}`];
    const ids = linesOf(await client.ask(list));
    if (ids.length === 0) return true;
    // Either fails for a container that is just going by itself. Podman's `rm` alone would wait out a grace.
    for (const verb of [["kill"], ["rm", "--force", "--volumes"]]) {
      await client.ask([...cli, ...verb, ...ids]).catch(() => {});
    }
    return false;
  },
};

export const podman: Engine = {
  variables: ["CONTAINER_HOST", "CONTAINER_CONNECTION", "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF"],

  async locate(client) {
    await client.ask(["podman", "ps", "--quiet", "--last=1"]);
    return {};
  },

  // By default Podman passes on the proxy variables, which may hold a password.
  connect: (job) => run(job, ["--http-proxy=false", ...option("timeout", job.backstopSeconds)]),
  end: docker.end,
};

function cliOf({ address }: JobIdentity): string[] {
  return [address.engine, ...option("context", address.context)];
}

function run(job: JobOrder, ownOptions: string[]): string[] {
  const { image = "", cpus, memory_mb, network } = job.runner.container ?? {};
  const [entrypoint, ...words] = job.command;
  return [
    ...cliOf(job),
    "run",
    "--interactive",
    "--rm",
    `--name=${job.name}`,
    `--label=${MARKER_LABEL}=${job.marker}`,
    // The engine would otherwise keep a copy of the stream.
    "--log-driver=none",
    ...option("cpus", cpus),
    ...option("memory", memory_mb, "m"),
    ...option("network", network),
    ...ownOptions,
    `--entrypoint=${entrypoint}`,
    image,
    ...words,
  ];
}
