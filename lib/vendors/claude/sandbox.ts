// Claude Code's OS sandbox, in which shell commands run without approval.

import { Environment, type Variables } from "../../process/environment";
import { findProgram } from "../../process/program";
import { runContained } from "../../session/contained";
import type { Fields } from "../json-lines";
import type { AgentRequest } from "../launcher";
import { readUserSettings } from "./user-settings";

type ShellRequest = Omit<AgentRequest, "prompt">;

export type Sandbox =
  /** The user's settings have a sandbox of their own, turn it off, or allow every command. */
  | { kind: "left-to-user" }
  | { kind: "unavailable" }
  /** `excluded` are the commands that the user's rules allow, which go on running outside. */
  | { kind: "added"; excluded: string[] };

/** What the sandbox needs of the kernel. A container, or an AppArmor profile, may refuse any of it. */
const TRIAL = ["--unshare-user", "--unshare-net", "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc", "true"];
/** Otherwise bubblewrap's own first process outlives the trial for a moment. */
const NO_REAPER = "--as-pid-1";
const TRIAL_BOUNDS = { patienceMs: 5000, graceMs: 0 };
/** By PATH: the trials that have begun, and those that have passed. */
const trials = new Map<string, Promise<unknown>>();
const passedTrials = new Set<string>();

export function chooseSandbox(request: ShellRequest): Sandbox {
  const { sandboxes, allowRules } = readUserSettings(request);
  const excluded = allowRules.flatMap((rule) => (rule === "Bash" ? "*" : (/^Bash\((.+)\)$/s.exec(rule)?.[1] ?? [])));
  const isDecided = sandboxes.some((own) => own.enabled !== undefined || own.autoAllowBashIfSandboxed === false);
  if (isDecided || excluded.some((pattern) => /^:?\*$/.test(pattern))) return { kind: "left-to-user" };
  return canStart(request.env) ? { kind: "added", excluded } : { kind: "unavailable" };
}

export function sandboxSettings(request: ShellRequest): Fields {
  const sandbox = chooseSandbox(request);
  const network = request.network ? { allowedDomains: ["*"], allowLocalBinding: true } : undefined;
  if (sandbox.kind !== "added") return { network };
  return { enabled: true, autoAllowBashIfSandboxed: true, excludedCommands: sandbox.excluded, network };
}

export function describeSandbox({ network }: ShellRequest): string[] {
  const limits = `can write only in the workspace${network ? "" : ", and may have no network"}`;
  const placeholders = "The sandbox shows placeholders such as .bashrc, which break `git add -A`: add files by name.";
  return [`Your shell runs in a sandbox, which ${limits}.`, ...(process.platform === "linux" ? [placeholders] : [])];
}

/** Claude Code only looks for bubblewrap. If that is there but cannot start, even allowed commands fail. */
export async function trySandbox(variables: Variables): Promise<void> {
  if (process.platform !== "linux") return;
  const path = variables.PATH ?? "";
  const trial = trials.get(path) ?? tryBubblewrap(variables).then((hasPassed) => hasPassed && passedTrials.add(path));
  trials.set(path, trial);
  await trial;
}

function canStart({ PATH = "" }: Variables): boolean {
  return process.platform === "darwin" || passedTrials.has(PATH);
}

async function tryBubblewrap(variables: Variables): Promise<boolean> {
  try {
    findProgram("socat", "/", variables);
    const words = [findProgram("bwrap", "/", variables), NO_REAPER, ...TRIAL];
    return (await runContained(new Environment(variables), { words, cwd: "/" }, TRIAL_BOUNDS)).exitCode === 0;
  } catch {
    return false;
  }
}
