/** How soon oma sees another command's stop, a jump of the clock, or an agent's output. */
export const HEARTBEAT_MS = 250;

const listeners = new Set<() => void>();
let timer: NodeJS.Timeout | undefined;

/** One timer for everything that is polled. It does not keep the process alive. Returns how to stop listening. */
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
