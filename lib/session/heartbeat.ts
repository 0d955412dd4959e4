/** How soon oma sees another command's stop, a jump of the clock, or an agent's output. */
export const HEARTBEAT_MS = 250;

const listeners = new Set<() => void>();
let timer: NodeJS.Timeout | undefined;

/** One timer for everything that is polled, so that an idle oma wakes rarely. It does not keep the process alive. */
export function onHeartbeat(listener: () => void): () => void {
  listeners.add(listener);
  timer ??= setInterval(beat, HEARTBEAT_MS).unref();
  return () => listeners.delete(listener);
}

function beat(): void {
  for (const listener of listeners) listener();
  if (listeners.size > 0) return;
  clearInterval(timer);
  timer = undefined;
}

/** Picks ever fewer beats, for a poll that keeps finding nothing. */
export class Slackening {
  #interval = 1;
  #waited = 0;

  constructor(readonly slowestBeats: number) {}

  /** Call it once a beat. */
  isDue(): boolean {
    if (++this.#waited < this.#interval) return false;
    this.#waited = 0;
    this.#interval = Math.min(this.#interval * 2, this.slowestBeats);
    return true;
  }

  reset(): void {
    this.#interval = 1;
  }
}
