import { native } from "./native";

const FIRST_POLL_MS = 1;
const SLOWEST_POLL_MS = 50;

/** A clock that all processes share, that nobody can set, and that counts sleep. */
export function uptimeMs(): number {
  return native().uptimeMs();
}

export function delay(ms: number): Promise<void> {
  return new Promise((done) => setTimeout(done, ms));
}

/** After the timers and the input that are due. */
export function nextTurn(): Promise<void> {
  return new Promise((done) => setImmediate(done));
}

/** Resolves with `event` or after `ms`, and leaves no timer behind. */
export function atMost(ms: number, event: Promise<unknown>): Promise<void> {
  return new Promise((done) => {
    const timer = setTimeout(done, ms);
    void event.then(() => {
      clearTimeout(timer);
      done();
    });
  });
}

/** For what sends no event. False if `ms` passed first. */
export async function pollUntil(condition: () => boolean, ms: number): Promise<boolean> {
  const end = uptimeMs() + ms;
  for (let interval = FIRST_POLL_MS; !condition(); interval = Math.min(interval * 2, SLOWEST_POLL_MS)) {
    const left = end - uptimeMs();
    if (left <= 0) return false;
    await delay(Math.min(interval, left));
  }
  return true;
}

/** Something that happens once. */
export class Latch {
  isOpen = false;
  #resolve?: () => void;
  readonly opened: Promise<void> = new Promise((resolve) => {
    this.#resolve = resolve;
  });

  open(): void {
    this.isOpen = true;
    this.#resolve?.();
  }
}
