import { constants } from "node:os";
import { runsUnderNohup } from "../process/terminal";
import type { Session } from "../session/session";

/**
 * On Windows, SIGHUP is the console's closing, and SIGBREAK is Ctrl-Break. SIGUSR1, which ends most programs, would
 * make Node open its debugger.
 */
const STOP_SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGBREAK"] as const;

type StopSignal = (typeof STOP_SIGNALS)[number];

/** Turns signals into stops of this command. Returns how to give them back their usual effect. */
export function handleSignals(session: Session): () => void {
  const ignoresHangUp = runsUnderNohup();
  const handle = (signal: StopSignal): void => {
    if (signal === "SIGHUP" && ignoresHangUp) return;
    // On Windows, Ctrl-C is also how an outer oma asks politely.
    const isImpatience = signal === "SIGINT" && !(process.platform === "win32" && session.isNested);
    if (isImpatience && session.scope.stop) session.trees.skipsGrace = true;
    if (signal === "SIGINT" && !session.isNested) session.cancel();
    else session.interrupt(`oma received ${signal}`, 128 + constants.signals[signal]);
  };
  for (const signal of STOP_SIGNALS) process.on(signal, handle);
  return () => {
    for (const signal of STOP_SIGNALS) process.off(signal, handle);
  };
}
