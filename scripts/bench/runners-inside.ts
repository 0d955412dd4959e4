// Runs beside one engine, and prints its rows as JSON.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { EngineName } from "../engines/engines";
import { Bench, medians, ms, type Row, taskFile, withinFactor } from "./bench";

const IMAGE = "localhost/worker:1";
const MAX_ADDED_MS = 1000;

const POD = `name=bare-$$; kubectl create job $name --image=${IMAGE}
until kubectl get pods --selector=job-name=$name | grep -q Running; do sleep 0.1; done
kubectl exec job/$name -- true; kubectl delete jobs,pods --selector=job-name=$name`;

/** Each runner, and the engine's own way to run one command and leave nothing. */
const ENGINES: Record<EngineName, { runner: object; bare: string[] }> = {
  podman: { runner: { container: { engine: "podman", image: IMAGE } }, bare: ["podman", "run", "--rm", IMAGE, "true"] },
  ssh: { runner: { ssh: "far" }, bare: ["ssh", "far", "true"] },
  slurm: { runner: { slurm: {} }, bare: ["srun", "true"] },
  kubernetes: { runner: { kubernetes: { image: IMAGE } }, bare: ["sh", "-ec", POD] },
};

async function main(engine: EngineName): Promise<void> {
  const bench = new Bench();
  try {
    for (const name of ["KUBECONFIG", "SLURM_CONF", "CONTAINERS_CONF"]) bench.env[name] = process.env[name] ?? "";
    bench.write(".agents/oma-config.yaml", JSON.stringify({ runners: { far: ENGINES[engine].runner } }));
    bench.run([
      "sh",
      "-c",
      "git init -q && git add . && git -c user.name=oma -c user.email=oma@localhost commit -qm first",
    ]);
    const rows = [await trivialTask(bench, engine)];
    if (engine === "slurm") rows.push(await manyTasks(bench));
    if (engine === "ssh") rows.push(flood(bench));
    console.log(JSON.stringify(rows));
  } finally {
    bench.remove();
  }
}

function remoteTasks(bench: Bench, count: number, command = "true"): string[] {
  const file = taskFile(count, () => JSON.stringify({ runner: "far", run: command }));
  return ["agent", "parallel", bench.write(`../tasks-${count}.yaml`, file)];
}

async function trivialTask(bench: Bench, engine: EngineName): Promise<Row> {
  const { oma, bare } = await medians(5, {
    oma: () => bench.time([...bench.oma, ...remoteTasks(bench, 1)]),
    bare: () => bench.time(ENGINES[engine].bare),
  });
  return {
    work: `a trivial task on ${engine}`,
    oma: ms(oma),
    peer: `the engine's bare command: ${ms(bare)}`,
    result: `${ms(oma - bare)} more`,
    goal: { text: `at most ${ms(MAX_ADDED_MS)} more`, met: oma - bare <= MAX_ADDED_MS },
  };
}

async function manyTasks(bench: Bench): Promise<Row> {
  const time = (count: number): number => bench.time([...bench.oma, ...remoteTasks(bench, count)]);
  const { ten } = await medians(3, { ten: () => time(10) });
  return withinFactor("100 tasks on Slurm", time(100), "10 tasks", ten, 11);
}

/** The host is this machine, so a `node` on the runner's path can have the oma there note its peak too. */
function flood(bench: Bench): Row {
  const notePeak = (name: string): string => {
    const write = `require("node:fs").writeFileSync("${bench.root}/${name}", String(process.resourceUsage().maxRSS))`;
    return `--require=${bench.write(`../${name}.cjs`, `process.on("exit", () => ${write});`)}`;
  };
  bench.program("node", `exec ${bench.node} ${notePeak("host-peak")} "$@"`);
  bench.write(
    ".agents/oma-config.yaml",
    JSON.stringify({ runners: { far: { ssh: "far", path: [`${bench.root}/bin`] } } }),
  );
  const peaks = (megabytes: number): number[] => {
    const command = `yes 'a line of output, of about the usual length' | head -c ${megabytes}000000`;
    bench.run([bench.node, notePeak("peak"), ...bench.oma.slice(1), ...remoteTasks(bench, 1, command)]);
    return ["peak", "host-peak"].map((name) => Number(readFileSync(join(bench.root, name), "utf8")) / 1024);
  };
  const [tenth, whole] = [peaks(100), peaks(1000)];
  const growth = Math.max(...whole.map((peak, index) => peak / (tenth[index] ?? 0)));
  const describe = ([here = 0, there = 0]: number[]): string =>
    `${here.toFixed(0)} MB here, ${there.toFixed(0)} MB there`;
  return {
    work: "1 GB of output over SSH: peak memory",
    oma: describe(whole),
    peer: `a tenth of it: ${describe(tenth)}`,
    result: `${growth.toFixed(2)}x the memory`,
    goal: { text: "flat (under 1.25x)", met: growth < 1.25 },
  };
}

void main(process.argv[2] as EngineName);
