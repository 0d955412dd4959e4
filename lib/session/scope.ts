import type { Stop } from "../journal/stops";
import type { Clock } from "./clock";
import { onHeartbeat, RESTING_HEARTBEAT_MS } from "./heartbeat";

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
  readonly #limit?: Limit;
  readonly #parent?: Scope;
  readonly #listeners = new Set<(stop: Stop) => void>();
  readonly #disposers: (() => void)[] = [];
  #alarm?: NodeJS.Timeout;

  constructor(clock: Clock, limit?: Limit, parent?: Scope) {
    this.#clock = clock;
    this.#limit = limit;
    this.#parent = parent;
    if (parent) this.#disposers.push(parent.onStop((stop) => this.end(stop)));
    if (limit) {
      this.#disposers.push(onHeartbeat(() => this.#watchLimit()));
      this.#watchLimit();
    }
  }

  /** Infinite if there is none. */
  get deadline(): number {
    return Math.min(this.#limit?.time() ?? Infinity, this.#parent?.deadline ?? Infinity);
  }

  child(limit?: Limit): Scope {
    return new Scope(this.#clock, limit, this);
  }

  /** `stop`, after a look at the clock. */
  check(): Stop | undefined {
    this.#parent?.check();
    if (this.#limit && this.#clock.now() >= this.#limit.time()) this.end(this.#limit.stop);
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

  /** A timer is set only for the last stretch: a long one would overflow, and would stand still during sleep. */
  #watchLimit(): void {
    clearTimeout(this.#alarm);
    if (this.check() || !this.#limit) return;
    const left = this.#limit.time() - this.#clock.now();
    if (left < 2 * RESTING_HEARTBEAT_MS) this.#alarm = setTimeout(() => this.#watchLimit(), left).unref();
  }
}
