/** With it, a stop that waits out the grace fails the test, and no test has to measure time. */
export const ENDLESS_GRACE = ["--grace-seconds", "600"];

/** Makes a session's deadline pass now, so that no test races a short budget. */
export function expire(box, session) {
  return box.oma(["run", "--session-id", session, "--deadline", new Date().toISOString(), "--", "true"]);
}

export function keeperOf(box, session) {
  return box.journal(session).findLast(({ type }) => type === "start").keeper.pid;
}

/** In this order, so that neither can react to the other's death. */
export function killWithKeeper(oma, keeperPid) {
  oma.kill("SIGSTOP");
  process.kill(keeperPid, "SIGKILL");
  oma.kill("SIGKILL");
}
