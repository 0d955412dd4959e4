/** How soon oma sees another command's stop, a jump of the clock, or an agent's output. */
export const HEARTBEAT_MS = 250;

/** Waking up is most of what an idle oma costs, so it does that half as often once nothing has happened for a while. */
export const RESTING_HEARTBEAT_MS = 500;
const BEATS_BEFORE_REST = 20;

const listeners = new Set<() => void>();
let timer: NodeJS.Timeout | undefined;
let intervalMs = 0;
let quietBeats = 0;

/** One timer for everything that is polled. It does not keep the process alive. */
export function onHeartbeat(listener: () => void): () => void {
  listeners.add(listener);
  keepPace();
  beatEvery(HEARTBEAT_MS);
  return () => listeners.delete(listener);
}

/** For a listener that has found something, or that samples. */
export function keepPace(): void {
  quietBeats = 0;
}

function beat(): void {
  quietBeats++;
  for (const listener of listeners) listener();
  if (listeners.size === 0) beatEvery(0);
  else beatEvery(quietBeats < BEATS_BEFORE_REST ? HEARTBEAT_MS : RESTING_HEARTBEAT_MS);
}

/** 0 for never. */
function beatEvery(ms: number): void {
  if (ms === intervalMs) return;
  intervalMs = ms;
  clearInterval(timer);
  timer = ms > 0 ? setInterval(beat, ms).unref() : undefined;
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
    keepPace();
  }
}
