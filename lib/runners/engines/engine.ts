// What an engine must say: how to start, find and end a job. docs/runners.md tells how to add one.
import type { CallSite } from "../../config/call-site";
import type { RunnerConfig } from "../../config/runners";
import type { Address } from "../../journal/remote";
import type { TetheredCall } from "../tethered";

/** All that is needed to find a job again, from any command. */
export interface JobIdentity {
  name: string;
  marker: string;
  address: Address;
}

export interface JobOrder extends JobIdentity {
  runner: RunnerConfig;
  /** What the job is to run, with the stream as its stdin and stdout. */
  command: string[];
  silenceMs: number;
  graceMs: number;
  /** For the engine's own limit on the job's time. Absent without a deadline. */
  backstopSeconds?: number;
}

/** Runs an engine's client programs, with the variables of one address. */
export interface Client {
  /** Gives the stdout. Throws with the program's own words if it fails. */
  ask(argv: string[], input?: string): Promise<string>;
  invocation(argv: string[]): TetheredCall;
}

export type Sighting =
  | { state: "started" }
  | { state: "queued"; detail?: string }
  /** It has ended, or can never start. */
  | { state: "failed"; detail: string };

export interface Engine {
  /** The variables that choose where its client connects. */
  variables: string[];
  /** The variables that its client must not see. */
  hiddenVariables?: RegExp;
  /** How many jobs of one command may be connecting at once. */
  maxConnecting?: number;
  /** Set if a job is nothing but its oma, whose own word that it has cleaned up is then enough. */
  endsWithItsOma?: boolean;
  /** Settles what the client's defaults now mean. Throws if the engine cannot be reached, before any job is recorded. */
  locate(
    client: Client,
    runner: RunnerConfig,
    site: CallSite,
  ): Promise<Pick<Address, "host" | "context" | "namespace">>;
  /** For an engine whose job must be running before `connect`. */
  create?(client: Client, job: JobOrder): Promise<void>;
  /** The command whose stdin and stdout are the job's. */
  connect(job: JobOrder): string[];
  /** For an engine with a queue. */
  find?(client: Client, job: JobIdentity, waitedMs: number): Promise<Sighting>;
  /** Ends whatever bears the job's marker, and nothing else. True if nothing was left; otherwise it is asked again. */
  end(client: Client, job: JobIdentity): Promise<boolean>;
}

/** `["--cpus=2"]`, or nothing without a value. */
export function option(name: string, value: string | number | undefined, unit = ""): string[] {
  return value === undefined ? [] : [`--${name}=${value}${unit}`];
}

export function linesOf(text: string): string[] {
  return text.split(/\r?\n/).filter((line) => line.trim() !== "");
}
