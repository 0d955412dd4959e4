import { runsUnderNohup } from "../process/terminal";
import type { Session } from "../session/session";

/** On Windows, SIGHUP is the console's closing, and SIGBREAK is Ctrl-Break, which no other system has. */
const SIGNAL_NUMBERS = { SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGTERM: 15, SIGBREAK: 21 } as const;

type StopSignal = keyof typeof SIGNAL_NUMBERS;

/** Turns signals into stops of this command. Returns how to give them back their usual effect. */
export function handleSignals(session: Session): () => void {
  const ignoresHangUp = runsUnderNohup();
  const handle = (signal: StopSignal): void => {
    if (signal === "SIGHUP" && ignoresHangUp) return;
    // On Windows, Ctrl-C is also how an outer oma asks politely.
    const isImpatience = signal === "SIGINT" && !(process.platform === "win32" && session.isNested);
    if (isImpatience && session.scope.stop) session.skipsGrace = true;
    if (signal === "SIGINT" && !session.isNested) session.cancel();
    else session.interrupt(`oma received ${signal}`, 128 + SIGNAL_NUMBERS[signal]);
  };
  const signals = Object.keys(SIGNAL_NUMBERS) as StopSignal[];
  for (const signal of signals) process.on(signal, handle);
  return () => {
    for (const signal of signals) process.off(signal, handle);
  };
}
