// What the rows of the benchmark share: a scratch project, the peers, and side-by-side timing.
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { CACHE, installFromConda, npmInstall } from "../tools";

const PEERS = { execa: "10", "tree-kill": "1", "oh-my-agent": "15.0.0" };
const NODE_MAJOR = 24;

export const PACKAGE = resolve(".");
export const PEER_MODULES = resolve(".cache/bench/node_modules");

export interface Row {
  work: string;
  oma: string;
  peer: string;
  result: string;
  /** Absent on a row that is only for information. */
  goal?: { text: string; met: boolean };
}

export function installPeers(): void {
  npmInstall(dirname(PEER_MODULES), PEERS, { runScripts: false });
}

export function benchmarkNode(): string {
  if (Number.parseInt(process.versions.node, 10) >= NODE_MAJOR) return process.execPath;
  const node = join(CACHE, `node-${NODE_MAJOR}`, "bin", "node");
  if (!existsSync(node)) installFromConda(dirname(dirname(node)), `nodejs=${NODE_MAJOR}`);
  return node;
}

/** A project with a home of its own, and an environment that holds nothing else: no NODE_EXTRA_CA_CERTS either. */
export class Bench {
  readonly node = benchmarkNode();
  readonly root = mkdtempSync(join(tmpdir(), "oma-bench-"));
  readonly dir = join(this.root, "project");
  readonly oma = [this.node, join(PACKAGE, "bin/oma.js")];
  readonly env: Record<string, string> = {
    PATH: `${this.root}/bin:${dirname(this.node)}:${process.env.PATH}`,
    HOME: this.root,
    TMPDIR: this.root,
  };

  constructor() {
    mkdirSync(join(this.dir, ".agents"), { recursive: true });
    symlinkSync(PEER_MODULES, join(this.root, "node_modules"));
  }

  write(name: string, text: string, mode = 0o644): string {
    const path = join(this.dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode });
    return path;
  }

  program(name: string, script: string): void {
    this.write(`../bin/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
  }

  /** Returns its stdout. Throws if it fails, so that no failure is ever timed. */
  run([program = "", ...words]: string[], { mayFail = false } = {}): string {
    const { status, stdout, stderr, error } = spawnSync(program, words, {
      cwd: this.dir,
      env: this.env,
      encoding: "utf8",
      maxBuffer: 2 ** 29,
    });
    if (error || (status !== 0 && !mayFail))
      throw error ?? new Error(`${program} ${words.join(" ")} exited with ${status}:\n${stderr}`);
    return stdout;
  }

  start([program = "", ...words]: string[]): ChildProcess {
    return spawn(program, words, { cwd: this.dir, env: this.env, stdio: "ignore" });
  }

  /** In milliseconds. */
  time(command: string[], options?: { mayFail: boolean }): number {
    const start = performance.now();
    this.run(command, options);
    return performance.now() - start;
  }

  forgetSessions(): void {
    rmSync(join(this.dir, ".agents/state"), { recursive: true, force: true });
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true });
  }
}

/** The median of each measurement. They take turns, so that a change in the machine's load hits all alike. */
export async function medians<Name extends string>(
  rounds: number,
  measurements: Record<Name, () => number | Promise<number>>,
): Promise<Record<Name, number>> {
  const entries = Object.entries(measurements) as [Name, () => number | Promise<number>][];
  const samples = entries.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, [, measure]] of entries.entries()) {
      const sample = await measure();
      if (round > 0) samples[index]?.push(sample); // the first round warms the caches
    }
  }
  const median = (values: number[] = []): number => values.sort((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
  return Object.fromEntries(entries.map(([name], index) => [name, median(samples[index])])) as Record<Name, number>;
}

export function ms(value: number): string {
  return value >= 1000 ? `${(value / 1000).toFixed(2)} s` : `${value.toFixed(value < 3 ? 2 : value < 100 ? 1 : 0)} ms`;
}

export function fasterThan(work: string, oma: number, peerName: string, peer: number, goal?: number): Row {
  const ratio = peer / oma;
  return {
    work,
    oma: ms(oma),
    peer: `${peerName}: ${ms(peer)}`,
    result: ratio >= 1 ? `${ratio.toFixed(2)}x as fast` : `${(1 / ratio).toFixed(2)}x the time`,
    goal: goal === undefined ? undefined : { text: `${goal}x`, met: ratio >= goal },
  };
}

export function withinFactor(work: string, oma: number, peerName: string, peer: number, factor: number): Row {
  const goal = { text: `at most ${factor}x`, met: oma <= peer * factor };
  return { work, oma: ms(oma), peer: `${peerName}: ${ms(peer)}`, result: `${(oma / peer).toFixed(2)}x the time`, goal };
}

export function taskFile(count: number, task: (index: number) => string): string {
  return `tasks:\n${Array.from({ length: count }, (_, index) => `  - ${task(index)}\n`).join("")}`;
}

export const CLAUDE_RESULT = JSON.stringify({ type: "result", subtype: "success", is_error: false, result: "done" });
