import { uptimeMs } from "./wait";

/** Several heartbeats. A longer gap between two readings means that the machine slept, or that oma was suspended. */
const LONGEST_GAP_MS = 1000;

/**
 * Counts the time in which a command could have done something. It must be read on every heartbeat. No clock of
 * Node's would do: on macOS and Windows they all run on through sleep.
 */
export class AwakeClock {
  #elapsed = 0;
  #lastReading: number;

  constructor(readonly readUptime: () => number = uptimeMs) {
    this.#lastReading = readUptime();
  }

  /** Milliseconds since the clock was made. */
  now(): number {
    const reading = this.readUptime();
    this.#elapsed += Math.min(reading - this.#lastReading, LONGEST_GAP_MS);
    this.#lastReading = reading;
    return this.#elapsed;
  }
}
