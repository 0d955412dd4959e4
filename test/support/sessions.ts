/** With it, a stop that waits out the grace fails the test, and no test has to measure time. */
export const ENDLESS_GRACE = ["--grace-seconds", "600"];

/** Makes a session's deadline pass now, so that no test races a short budget. */
export function expire(box, session) {
  return box.oma(["run", "--session-id", session, "--deadline", new Date().toISOString(), "--", "true"]);
}

export function keeperOf(box, session) {
  return box.journal(session).findLast(({ type }) => type === "start").keeper.pid;
}
