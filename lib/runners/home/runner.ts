import type { RunnerConfig } from "../../config/runners";
import { OmaError } from "../../errors";
import type { Address } from "../../journal/remote";
import type { Session } from "../../session/session";
import { ENGINES, locateRunner } from "../engines/registry";

/** What the tasks of one command share of a runner. */
export class Runner {
  readonly config: RunnerConfig;
  #address?: Promise<Address>;
  #connecting = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(
    readonly session: Session,
    readonly name: string,
  ) {
    const { runners } = session.site.config;
    const config = Object.hasOwn(runners, name) ? runners[name] : undefined;
    if (!config) throw new OmaError(`the config has no runner "${name}"`);
    this.config = config;
  }

  /** Asks the engine once for all tasks, and again only after a failure. */
  locate(): Promise<Address> {
    this.#address ??= this.#askEngine();
    return this.#address;
  }

  /** Runs `connect` when the engine can take another connection. */
  async inTurn<Result>({ engine }: Address, connect: () => Promise<Result>): Promise<Result> {
    while (this.#connecting >= (ENGINES[engine].maxConnecting ?? Infinity)) {
      await new Promise<void>((wake) => this.#waiting.push(wake));
    }
    this.#connecting++;
    try {
      return await connect();
    } finally {
      this.#connecting--;
      this.#waiting.shift()?.();
    }
  }

  async #askEngine(): Promise<Address> {
    const aborter = new AbortController();
    const stopListening = this.session.scope.onStop(() => aborter.abort());
    try {
      return await locateRunner(this.config, this.session.site, aborter.signal);
    } catch (error) {
      this.#address = undefined;
      throw error;
    } finally {
      stopListening();
    }
  }
}
