import type { Stop } from "../journal/stops";
import type { Clock } from "./clock";
import { HEARTBEAT_MS, onHeartbeat } from "./heartbeat";

export interface Limit {
  /** Asked again and again, because a deadline can move earlier. */
  time(): number;
  stop: Stop;
}

/** Work that stops together: a command, a task or a step. Deadlines and stops flow down to child scopes. */
export class Scope {
  /** The first reason wins. */
  stop?: Stop;
  readonly #clock: Clock;
  readonly #limits: Limit[];
  readonly #parent?: Scope;
  readonly #listeners = new Set<(stop: Stop) => void>();
  readonly #disposers: (() => void)[] = [];
  #alarm?: NodeJS.Timeout;

  constructor(clock: Clock, limits: Limit[], parent?: Scope) {
    this.#clock = clock;
    this.#limits = limits;
    this.#parent = parent;
    if (parent) this.#disposers.push(parent.onStop((stop) => this.end(stop)));
    if (limits.length > 0) {
      this.#disposers.push(onHeartbeat(() => this.#watchLimits()));
      this.#watchLimits();
    }
  }

  /** Infinite if there is none. */
  get deadline(): number {
    return Math.min(this.#ownDeadline(), this.#parent?.deadline ?? Infinity);
  }

  child(...limits: Limit[]): Scope {
    return new Scope(this.#clock, limits, this);
  }

  /** `stop`, after a look at the clock. */
  check(): Stop | undefined {
    this.#parent?.check();
    for (const limit of this.#limits) if (this.#clock.now() >= limit.time()) this.end(limit.stop);
    return this.stop;
  }

  end(stop: Stop): void {
    if (this.stop) return;
    this.stop = stop;
    for (const listener of this.#listeners) listener(stop);
  }

  /** Called at once if the scope has already stopped. Returns how to stop listening. */
  onStop(listener: (stop: Stop) => void): () => void {
    if (this.stop) listener(this.stop);
    else this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Resolves with `event`, or when the scope stops. */
  async until(event: Promise<unknown>): Promise<void> {
    let stopListening = (): void => {};
    await new Promise((done) => {
      stopListening = this.onStop(done);
      event.then(done, done);
    });
    stopListening();
  }

  async sleep(ms: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const elapsed = new Promise((done) => {
      timer = setTimeout(done, Math.min(ms, 2 ** 31 - 1));
    });
    await this.until(elapsed);
    clearTimeout(timer);
  }

  dispose(): void {
    clearTimeout(this.#alarm);
    for (const dispose of this.#disposers) dispose();
  }

  #ownDeadline(): number {
    return Math.min(...this.#limits.map((limit) => limit.time()));
  }

  /** A timer is set only for the last stretch: a long one would overflow, and would stand still during sleep. */
  #watchLimits(): void {
    clearTimeout(this.#alarm);
    if (this.check()) return;
    const left = this.#ownDeadline() - this.#clock.now();
    if (left < 2 * HEARTBEAT_MS) this.#alarm = setTimeout(() => this.#watchLimits(), left).unref();
  }
}
