// Gets what the engines' scripts need, for the tests and the benchmark. Linux only, as root.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { CACHE, findOnPath, installFromConda } from "../tools";

export type EngineName = keyof typeof PACKAGES;

/** A file by which each is known, and its Debian package. */
const FOR_ALL = { ip: "iproute2", ps: "procps", unshare: "util-linux" };
const FOR_IMAGES = { busybox: "busybox-static", crun: "crun" };
const PACKAGES = {
  podman: { ...FOR_IMAGES, podman: "podman" },
  ssh: { ssh: "openssh-client", sshd: "openssh-server" },
  slurm: { srun: "slurm-client", slurmctld: "slurmctld", slurmd: "slurmd", munged: "munge" },
  kubernetes: { ...FOR_IMAGES, containerd: "containerd", ptp: "containernetworking-plugins", openssl: "openssl" },
};
const FOLDERS = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin", "/usr/lib/cni"];
const KUBERNETES = ["kubernetes-server=1.34", "kubernetes-node=1.34", "kubernetes-client=1.34", "etcd"];

/** Why these engines cannot be started here, if they cannot. */
export function findObstacle(engines: EngineName[]): string | undefined {
  if (process.platform !== "linux" || process.getuid?.() !== 0) return "The engines need Linux, and root.";
  const needed = Object.entries<string>(Object.assign({}, FOR_ALL, ...engines.map((engine) => PACKAGES[engine])));
  const missing = needed.filter(([file]) => !FOLDERS.some((folder) => existsSync(join(folder, file))));
  if (missing.length === 0) return undefined;
  return `The engines need: apt-get install --no-install-recommends ${missing.map(([, name]) => name).join(" ")}`;
}

/** What goes before a command that is to run beside the engine. `agent` is a program for the image `agent`. */
export function besideEngine(engine: EngineName, agent?: string): string[] {
  const variables = engine === "podman" || engine === "kubernetes" ? [`IMAGES=${buildImages(agent)}`] : [];
  if (engine === "kubernetes") variables.push(`TOOLS=${installKubernetes()}`);
  return ["env", `OMA_TEST_ENGINE=${engine}`, ...variables, join(__dirname, `${engine}.sh`)];
}

/** `bare` has only busybox, `no-git` has Node too, and `worker` has all that a task needs. */
function buildImages(agent: string | undefined): string {
  const [node, git, bash] = [process.execPath, findOnPath("git") ?? "git", findOnPath("bash") ?? "bash"];
  const images = { bare: [], "no-git": [node], worker: [node, git], ...(agent && { agent: [node, git, bash, agent] }) };
  const [folder, script] = [join(CACHE, "engine-images"), join(__dirname, "image.sh")];
  mkdirSync(folder, { recursive: true });
  for (const [name, programs] of Object.entries<string[]>(images)) {
    const [image, stamp] = [join(folder, `${name}.tar`), join(folder, `${name}.stamp`)];
    const sources = JSON.stringify([
      readFileSync(script, "utf8"),
      programs.map((path) => [realpathSync(path), statSync(path).size]),
    ]);
    if (existsSync(stamp) && readFileSync(stamp, "utf8") === sources) continue;
    execFileSync(script, [image, name, ...programs], { stdio: "inherit" });
    writeFileSync(stamp, sources);
  }
  return folder;
}

function installKubernetes(): string {
  const prefix = join(CACHE, "kubernetes");
  if (!existsSync(join(prefix, "bin", "kubelet"))) installFromConda(prefix, ...KUBERNETES);
  return prefix;
}
