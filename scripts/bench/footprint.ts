// CPU and memory while idle, and under a flood of output.
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Bench, CLAUDE_RESULT, medians, type Row, taskFile, withinFactor } from "./bench";

const AGENTS = 16;
/** V8 spends the first seconds of idleness on collecting what start-up left. */
const SETTLE_MS = 15_000;
const IDLE_MS = 20_000;

function megabytes(pid: number | undefined, file: string, ...fields: string[]): number {
  const text = readFileSync(`/proc/${pid}/${file}`, "utf8");
  return fields.reduce((sum, field) => sum + Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(text)?.[1]), 0) / 1024;
}

function cpuMs(pid: number): number {
  const threads = readdirSync(`/proc/${pid}/task`);
  return (
    threads.reduce(
      (sum, id) => sum + Number.parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, "utf8"), 10),
      0,
    ) / 1e6
  );
}

function below(work: string, value: number, limit: number, unit: string, peer = ""): Row {
  const shown = `${value.toPrecision(2)}${unit}`;
  return { work, oma: shown, peer, result: "", goal: { text: `under ${limit}${unit}`, met: value < limit } };
}

export async function idle(bench: Bench): Promise<Row[]> {
  bench.program("claude", "exec sleep 120");
  const tasks = bench.write(
    "tasks.yaml",
    taskFile(AGENTS, () => "{ agent: backend, task: Wait here }"),
  );
  const oma = bench.start([...bench.oma, "agent", "parallel", tasks, "--timeout", "2m"]);
  const bare = bench.start([bench.node, bench.write("bare.cjs", "setTimeout(() => {}, 120000);")]);
  try {
    await sleep(SETTLE_MS);
    const keepers = readFileSync(`/proc/${oma.pid}/task/${oma.pid}/children`, "utf8").trim().split(" ").map(Number);
    if (keepers.length < AGENTS) throw new Error(`expected ${AGENTS} keepers, found ${keepers.length}`);
    const spent = (): number => [oma.pid ?? 0, ...keepers].reduce((sum, pid) => sum + cpuMs(pid), 0);
    const before = spent();
    await sleep(IDLE_MS);
    const share = ((spent() - before) / IDLE_MS) * 100;
    const [omas, bares] = [megabytes(oma.pid, "status", "VmRSS"), megabytes(bare.pid, "status", "VmRSS")];
    return [
      below(`idle with ${AGENTS} agents: CPU of oma and its keepers`, share, 0.3, "% of a core"),
      below("the same: memory above bare Node", omas - bares, 20, " MB", `bare Node: ${bares.toFixed(0)} MB`),
      below(
        "the same: private memory of a keeper",
        megabytes(keepers[0], "smaps_rollup", "Private_Clean", "Private_Dirty"),
        1,
        " MB",
      ),
    ];
  } finally {
    bare.kill();
    oma.kill();
    await once(oma, "exit");
  }
}

export async function flood(bench: Bench): Promise<Row[]> {
  const event = JSON.stringify({
    type: "assistant",
    message: { content: [{ type: "text", text: "word ".repeat(200) }] },
  });
  // A tenth of it is one line.
  bench.program(
    "flood",
    `head -c $(($1 * 100000)) /dev/zero | tr '\\0' x; echo; yes '${event}' | head -c $(($1 * 900000)); echo`,
  );
  const tasks = bench.write(
    "tasks.yaml",
    taskFile(1, () => "run: [flood, 1000]"),
  );
  const timeAndClear = (command: string[]) => (): number => {
    const time = bench.time(command);
    bench.forgetSessions();
    rmSync(join(bench.dir, "out"), { force: true });
    return time;
  };
  const times = await medians(5, {
    oma: timeAndClear([...bench.oma, "agent", "parallel", tasks]),
    direct: timeAndClear(["sh", "-c", "flood 1000 >out"]),
  });

  bench.write(
    "peak.cjs",
    "process.on('exit', () => require('node:fs').writeFileSync('peak', String(process.resourceUsage().maxRSS)));",
  );
  const peakOfParsing = (size: number): number => {
    bench.program("claude", `flood ${size}; echo '${CLAUDE_RESULT}'`);
    bench.run([
      bench.node,
      "--require",
      "./peak.cjs",
      ...bench.oma.slice(1),
      "agent",
      "spawn",
      "backend",
      "Talk a lot",
    ]);
    bench.forgetSessions();
    return Number(readFileSync(join(bench.dir, "peak"), "utf8")) / 1024;
  };
  const [tenth, whole] = [peakOfParsing(100), peakOfParsing(1000)];
  return [
    withinFactor("1 GB of output, one 100 MB line included", times.oma, "redirected to a file", times.direct, 1.5),
    {
      work: "the same as a parsed agent stream: peak memory",
      oma: `${whole.toFixed(0)} MB`,
      peer: `a tenth of it: ${tenth.toFixed(0)} MB`,
      result: `${(whole / tenth).toFixed(2)}x the memory`,
      goal: { text: "flat (under 1.25x)", met: whole < tenth * 1.25 },
    },
  ];
}
