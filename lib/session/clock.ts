import { uptimeMs } from "../process/wait";

/** Wall-clock time that follows a jump forward, such as sleep, but never goes back. */
export class Clock {
  #offset = -Infinity;

  now(): number {
    // In this order, so that a pause between the two readings cannot pass for a jump.
    const wall = Date.now();
    const uptime = uptimeMs();
    this.#offset = Math.max(this.#offset, wall - uptime);
    return Math.max(wall, Math.floor(uptime + this.#offset));
  }

  /** The same moment on the keepers' clock. */
  toUptime(time: number): number {
    this.now();
    return Math.max(0, time - this.#offset);
  }
}
