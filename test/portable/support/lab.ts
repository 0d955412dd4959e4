import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test as base, expect } from "vitest";
import { Probes } from "./probes";
import { fixture, LAUNCH_NODE, OMA, ON_WINDOWS, systemPath } from "./system";

interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

interface Options {
  env?: Record<string, string>;
  stdin?: string;
  /** oma itself becomes the probe "oma". */
  probed?: boolean;
}

export function journalOf(session: string): string {
  return `.agents/state/executions/${session}/journal.jsonl`;
}

/** A project folder in which to run the built CLI. Its name has spaces and non-ASCII letters, for every test. */
export class Lab {
  readonly folder = realpathSync.native(mkdtempSync(join(tmpdir(), "oma prüf 試験 ")));
  readonly probes = new Probes(async (pid) => {
    const { stderr } = await this.node(["-e", `process.kill(${pid}, 0)`]);
    return !stderr.includes("ESRCH");
  });
  /** What each finished command said, for a test that fails. */
  readonly transcript: string[] = [];
  readonly #children: ChildProcess[] = [];
  #port = 0;

  async open(): Promise<void> {
    this.#port = await this.probes.listen();
    this.configure({});
  }

  async close(): Promise<void> {
    this.probes.close();
    for (const child of this.#children) child.kill("SIGKILL");
    await rm(this.folder, { recursive: true, force: true, maxRetries: 20 });
  }

  /** JSON is YAML. The grace is short, because most trees here sit it out. */
  configure({ execution = {}, ...rest }: Record<string, object>): void {
    const session = { execution: { grace_seconds: 0.3, ...execution } };
    this.write(".agents/oma-config.yaml", JSON.stringify({ session, ...rest }));
  }

  write(name: string, text: string): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  }

  read(name: string): string {
    return readFileSync(join(this.folder, name), "utf8");
  }

  oma(args: string[], options: Options = {}): Promise<Outcome> {
    return this.node([...(options.probed ? ["--require", fixture("probe-oma.js")] : []), OMA, ...args], options);
  }

  /** Its stdio are files, because Windows Node cannot use a Linux pipe. */
  async node(args: string[], { env, stdin = "" }: Options = {}): Promise<Outcome> {
    const names = ["in", "out", "err"].map((stream) => `stdio/${this.#children.length}.${stream}`);
    const stdio = names.map((name, fd) => openSync(this.write(name, fd === 0 ? stdin : ""), fd === 0 ? "r" : "w"));
    const [program, ...launch] = LAUNCH_NODE;
    const child = spawn(program, [...launch, ...args], {
      cwd: this.folder,
      stdio,
      env: { ...this.#environment(), ...env },
    });
    this.#children.push(child);
    for (const fd of stdio) closeSync(fd);
    const [code] = await once(child, "exit");
    if (child.killed) return { code, stdout: "", stderr: "" }; // the test is over
    const stderr = this.read(names[2]);
    this.transcript.push(`${args.join(" ")}: exit ${code}\n${stderr}`);
    return { code, stdout: this.read(names[1]), stderr };
  }

  async json(...args: string[]) {
    const { stdout, stderr } = await this.oma([...args, "--json"]);
    expect(stdout, stderr).not.toBe("");
    return JSON.parse(stdout);
  }

  /** The records of a session's journal. */
  journal(session: string) {
    return this.read(journalOf(session))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  }

  #environment(): NodeJS.ProcessEnv {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("OMA_"));
    const state = systemPath(join(this.folder, "user state"));
    return {
      ...Object.fromEntries(inherited),
      OMA_KEEP_AWAKE: ON_WINDOWS ? "1" : "0",
      LAB_PORT: String(this.#port),
      LAB_FOLDER: systemPath(this.folder),
      XDG_STATE_HOME: state,
    };
  }
}

export const test = base.extend<{ lab: Lab }>({
  lab: async ({ onTestFailed }, use) => {
    const lab = new Lab();
    onTestFailed(() => console.error(lab.transcript.join("\n")));
    await lab.open();
    await use(lab);
    await lab.close();
  },
});
