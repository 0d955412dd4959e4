import { OmaError } from "../../errors";
import { randomId } from "../../journal/names";
import type { Stop } from "../../journal/stops";
import { ownIdentity } from "../../process/identity";
import { nameInSession } from "../../session/logs";
import type { Attempt } from "../../tasks/run/attempt";
import type { RemoteRecord, ToHomeOf } from "../link/to-home";
import type { LogInbox } from "./log-inbox";

/** A busy agent writes a few thousand in an hour. */
const MAX_RECORDS = 200_000;

/** Admits a job's steps, and writes its records into the session's journal as records of its own task. */
export class RemoteSteps {
  /** The ids at home, by the job's own, so that a job cannot name a tree that is not its own. */
  readonly #open = new Map<string, string>();
  #records = 0;
  #chargedUsd = 0;

  constructor(
    /** The latest. */
    public attempt: Attempt,
    readonly marker: string,
    readonly logs: LogInbox,
  ) {}

  /** Returns why the step may not start, if it may not. */
  async admit({ tree, step, vendor: named, log }: ToHomeOf<"admit">): Promise<Stop | undefined> {
    const { session, spec, scope, number } = this.attempt;
    this.#count();
    if (this.#open.has(tree)) throw new OmaError("the job started one step twice");
    const vendor = step === "agent" ? this.#checkVendor(named) : undefined;
    const start = {
      type: "start",
      tree: randomId(),
      owner: session.ownerId,
      task: spec.id,
      attempt: number,
      step,
      vendor,
      keeper: ownIdentity(),
      graceMs: session.trees.graceMs,
      log: this.#nameOf(log),
      remote: this.marker,
    } as const;
    const refusal = await session.admit({ scope, agent: vendor ? { vendor } : undefined, facts: () => [start] });
    if (!refusal) this.#open.set(tree, start.tree);
    return refusal;
  }

  record(record: RemoteRecord): void {
    const { session, spec } = this.attempt;
    const task = spec.id;
    this.#count();
    switch (record.type) {
      case "exit":
      case "end": {
        const tree = this.#open.get(record.tree);
        if (tree !== undefined) session.ledger.record({ ...record, tree });
        if (record.type === "end") this.#open.delete(record.tree);
        break;
      }
      case "usage": {
        // A vendor's own figure may correct an estimate downwards, but a job cannot take back what others have spent.
        const costUsd = Math.max(record.usage.costUsd, -this.#chargedUsd);
        this.#chargedUsd += costUsd;
        session.quotas.recordUsage(task, record.vendor, { ...record.usage, costUsd });
        break;
      }
      case "refund":
        session.ledger.record({ ...record, task, attempt: this.attempt.number });
        break;
      case "worked":
        session.ledger.record({ ...record, skippable: true, task, answer: this.#nameOf(record.answer) });
        break;
      default:
        session.ledger.record({ ...record, skippable: true, task });
    }
  }

  /** For a job that is gone without having said how its steps ended. */
  endAll({ isLost }: { isLost: boolean }): void {
    const { session, spec, scope } = this.attempt;
    for (const tree of this.#open.values()) {
      session.ledger.record({ type: "end", tree, stop: scope.stop?.reason ?? "error" });
      if (!isLost || session.state.trees.get(tree)?.start.step !== "agent") continue;
      const detail = "what the agent used after the link to its runner was lost";
      session.ledger.record({ type: "uncounted", skippable: true, task: spec.id, detail });
    }
    this.#open.clear();
  }

  #nameOf(log: string | undefined): string | undefined {
    return log === undefined ? undefined : nameInSession(this.attempt.session.folder, this.logs.locate(log));
  }

  #checkVendor(vendor = ""): string {
    if (this.attempt.spec.vendors?.includes(vendor)) return vendor;
    throw new OmaError(`the job named a vendor that is not the task's: ${JSON.stringify(vendor)}`);
  }

  #count(): void {
    if (++this.#records > MAX_RECORDS) throw new OmaError(`the job sent more than ${MAX_RECORDS} records`);
  }
}
