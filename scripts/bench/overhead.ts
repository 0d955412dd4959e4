// What supervision costs per command.
import { statSync } from "node:fs";
import { join } from "node:path";
import { type Bench, CLAUDE_RESULT, fasterThan, medians, PACKAGE, PEER_MODULES, type Row, taskFile } from "./bench";

export async function startUp(bench: Bench): Promise<Row[]> {
  const execa = bench.write(
    "execa.mjs",
    'import { execa } from "execa";\nawait execa("/bin/true", { timeout: 60000, stdio: "inherit" });',
  );
  const bare = bench.write("bare.cjs", "");
  bench.write("configured/.agents/oma-config.yaml", "session:\n  execution:\n    timeout_seconds: 60\n");
  const times = await medians(60, {
    oma: () => bench.time([...bench.oma, "run", "--timeout-seconds", "60", "--", "/bin/true"]),
    configured: () => bench.time([...bench.oma, "run", "--project-root", "configured", "--", "/bin/true"]),
    execa: () => bench.time([bench.node, execa]),
    bare: () => bench.time([bench.node, bare]),
    timeout: () => bench.time(["timeout", "60", "/bin/true"]),
  });
  return [
    fasterThan("`oma run -- /bin/true`", times.oma, "execa script", times.execa, 2),
    fasterThan("the same", times.oma, "bare Node", times.bare),
    fasterThan("the same", times.oma, "GNU timeout", times.timeout),
    fasterThan("the same, with a config file", times.configured, "execa script", times.execa),
  ];
}

export async function manyTasks(bench: Bench): Promise<Row[]> {
  const count = 1000;
  const tasks = bench.write(
    "tasks.yaml",
    taskFile(count, () => "run: [/bin/true]"),
  );
  const lines = bench.write("lines", "x\n".repeat(count));
  const { oma, parallel } = await medians(7, {
    oma: () => bench.time([...bench.oma, "agent", "parallel", tasks, "--concurrency", "8", "--timeout-seconds", "60"]),
    parallel: () =>
      bench.time(["parallel", "-j8", "--timeout", "60", "--joblog", "joblog", "-N0", "/bin/true", "::::", lines]),
  });
  return [fasterThan("1,000 trivial tasks, 8 at a time", oma, "GNU parallel", parallel, 2)];
}

export async function library(bench: Bench): Promise<Row[]> {
  const loop = (name: string, opening: string, call: string): (() => number) => {
    const script = bench.write(
      `${name}.mjs`,
      `${opening}
      const times = [];
      for (let i = 0; i < 500; i++) {
        const start = performance.now();
        if ((await ${call}).exitCode !== 0) process.exit(1);
        times.push(performance.now() - start);
      }
      console.log(times.sort((a, b) => a - b)[250]);`,
    );
    return () => Number(bench.run([bench.node, script]));
  };
  const opening = `import oma from "${join(PACKAGE, "dist/index.js")}"; await using session = await oma.openSession({ timeoutSeconds: 60 });`;
  bench.program("claude", `echo '${CLAUDE_RESULT}'`);
  const { oma, execa, spawn } = await medians(5, {
    spawn: loop("spawn", opening, 'session.spawn({ agent: "dev", task: "Say hi" })'),
    oma: loop("oma", opening, 'session.run(["/bin/true"])'),
    execa: loop("execa", 'import { execa } from "execa";', 'execa("/bin/true", { timeout: 60000 })'),
  });
  return [
    fasterThan("library: one supervised command", oma, "execa", execa, 2),
    fasterThan("library: `spawn`, fake `claude`", spawn, "one supervised command", oma),
  ];
}

export async function agents(bench: Bench): Promise<Row[]> {
  const calls = bench.write("../calls", "");
  bench.program("claude", `echo >>${calls}; echo '${CLAUDE_RESULT}'`);
  bench.env.OMA_SKIP_VERSION_CHECK = "1";
  bench.write(".agents/oma-config.yaml", "default_cli: claude\n");
  const tasks = bench.write(
    "tasks.yaml",
    taskFile(100, (index) => `{ agent: backend, task: Say ${index} }`),
  );
  const peer = [bench.node, join(PEER_MODULES, "oh-my-agent/bin/cli.js")];

  // oh-my-agent fails an agent that writes no claim file, so the proof of work is the number of agents started.
  const timeOffline = (cli: string[], words: string[], agents: number): number => {
    bench.write("../calls", "");
    const command = ["unshare", "--map-root-user", "--net", ...cli, "agent", ...words, "--vendor", "claude"];
    const time = bench.time(command, { mayFail: cli === peer });
    if (statSync(calls).size !== agents) throw new Error(`${command.join(" ")} did not start ${agents} agents`);
    return time;
  };
  let sessions = 0;
  const spawn = (cli: string[]) => (): number => timeOffline(cli, ["spawn", "backend", "Say hi", `s${sessions++}`], 1);
  const parallel = (cli: string[]) => (): number => timeOffline(cli, ["parallel", tasks], 100);
  const one = await medians(11, { oma: spawn(bench.oma), peer: spawn(peer) });
  const hundred = await medians(5, { oma: parallel(bench.oma), peer: parallel(peer) });
  return [
    fasterThan("`agent spawn`, fake `claude`", one.oma, "oh-my-agent", one.peer, 10),
    fasterThan("`agent parallel` of 100", hundred.oma, "oh-my-agent", hundred.peer, 15),
  ];
}
