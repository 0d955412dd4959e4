import type { Allowance, UsageLimit } from "../journal/spend";
import type { Stop } from "../journal/stops";
import type { TaskSpec } from "../journal/task-spec";
import type { Usage } from "../journal/usage";
import { interruptAgent, refuseAgent, shareUsed } from "./admission";
import type { Ledger } from "./ledger";

/** A limit that names no reset holds other tasks back for this long. */
const HOLD_WITHOUT_RESET_MS = 10 * 60_000;

/** The caps that bind a command: its own, and those of the commands and sessions that enclose it. */
export class Quotas {
  /** What the session on another machine, for which this one works, says of each vendor. */
  readonly imposed: Map<string, { refusal?: Stop; interruption?: Stop }> = new Map();
  readonly #ledger: Ledger;
  readonly #allowances: Allowance[];
  /** The nested commands, this one or around it, that have caps of their own. */
  readonly #cappedCommands: string[];

  /** `markers` is OMA_EXECUTION_OWNER: the trees in which the command runs. */
  constructor(ledger: Ledger, owner = "", markers = "") {
    const { states } = ledger;
    const ownersOf = (tree: string): string[] => states.flatMap(({ trees }) => trees.get(tree)?.start.owner ?? []);
    const allowancesOf = (id: string): Allowance[] => states.flatMap((state) => state.commandAllowances.get(id) ?? []);
    const commands = new Set([owner, ...markers.split(",").flatMap(ownersOf)]);
    this.#ledger = ledger;
    this.#cappedCommands = [...commands].filter((id) => allowancesOf(id).length > 0);
    this.#allowances = [...states, ...this.#cappedCommands.flatMap(allowancesOf)];
  }

  /** The lowest value that any of them gives to this cap. */
  lowest(key: "costUsd" | "tokens" | "usagePercent"): number | undefined {
    const caps = this.#allowances.flatMap(({ cap }) => cap[key] ?? []);
    return caps.length > 0 ? Math.min(...caps) : undefined;
  }

  /** Whether there is a cap on dollars or on tokens. */
  get capsUsage(): boolean {
    return (this.lowest("costUsd") ?? this.lowest("tokens")) !== undefined;
  }

  /** The cap that admits no new agent of this vendor. */
  findRefusal(vendor: string | undefined): Stop | undefined {
    const own = this.#allowances.map((allowance) => refuseAgent(allowance, vendor)).find(Boolean);
    return this.imposed.get(vendor ?? "")?.refusal ?? own;
  }

  /** The cap that stops a running agent of this vendor. */
  findInterruption(vendor: string): Stop | undefined {
    const own = this.#allowances.map((allowance) => interruptAgent(allowance, vendor)).find(Boolean);
    return this.imposed.get(vendor)?.interruption ?? own;
  }

  /** From 0 to 1: how full the fullest cap is that would stop a running agent of this vendor. */
  shareUsed(vendor: string): number {
    return Math.max(...this.#allowances.map((allowance) => shareUsed(allowance, vendor)));
  }

  /** Usage counts up, to every enclosing session. */
  recordUsage(task: string, vendor: string, usage: Usage): void {
    const under = this.#cappedCommands.length > 0 ? this.#cappedCommands : undefined;
    this.#ledger.record({ type: "usage", task, vendor, usage, under });
    this.#ledger.recordInAncestors({ type: "usage", vendor, usage, under });
    void this.#ledger.flush();
  }

  /** Notes that work ended because of `stop`, if that is one of the session's caps, and not a nested command's own. */
  recordIfCapped(stop: Stop | undefined): void {
    const [own] = this.#ledger.states;
    const isCommandsOwn = this.#cappedCommands.length > 0 && own !== undefined && !refuseAgent(own, undefined);
    if (stop?.reason !== "quota" || own?.capped || isCommandsOwn) return;
    this.#ledger.record({ type: "capped", detail: stop.detail });
  }

  /** The usage limit that holds this vendor's tasks back at `now`. */
  findHold(vendor: string, now: number): UsageLimit | undefined {
    const limits = this.#ledger.states.flatMap(({ usageLimits }) => usageLimits.get(vendor) ?? []);
    const [latest] = limits.sort((a, b) => b.at - a.at);
    return latest && now < (latest.resetsAt ?? latest.at + HOLD_WITHOUT_RESET_MS) ? latest : undefined;
  }

  /** Whether usage limits hold back every vendor that a task could use. */
  holdsBack({ vendors, candidates }: TaskSpec, now: number): boolean {
    const names = candidates?.flatMap((candidate) => candidate.vendors ?? []) ?? vendors ?? [];
    return names.length > 0 && names.every((name) => this.findHold(name, now));
  }

  /** Enclosing sessions use the same account, so the limit holds them back too. */
  recordLimit(limit: Omit<UsageLimit, "type" | "at">): void {
    this.#ledger.record({ type: "limit", ...limit });
    this.#ledger.recordInAncestors({ type: "limit", ...limit });
    void this.#ledger.flush();
  }
}
