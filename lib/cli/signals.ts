import { constants } from "node:os";
import { inheritedIgnoredSignals } from "../process/inheritance";
import { native } from "../process/native";
import { runsUnderNohup } from "../process/terminal";
import type { Session } from "../session/session";

/**
 * On Windows, SIGHUP is the console's closing, and SIGBREAK is Ctrl-Break. SIGUSR1, which ends most programs, would
 * make Node open its debugger.
 */
const SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGBREAK"] as const;

export interface ReceivedSignal {
  name: (typeof SIGNALS)[number];
  number: number;
  /** It is Ctrl-C, which has reached every process in the terminal's foreground. */
  isFromTerminal: boolean;
}

/** Takes a signal over from oma. Returns false to let it stop the work as usual. */
export type SignalDiversion = (signal: ReceivedSignal) => boolean;

let fatalSignal: number | undefined;

/** Turns signals into stops of this command. Returns how to give them back their usual effect. */
export function handleSignals(session: Session, divert?: SignalDiversion): () => void {
  // Read now, because a hang-up takes the parent and the terminal away.
  const ignored = [...inheritedIgnoredSignals(process.env), ...(runsUnderNohup() ? [constants.signals.SIGHUP] : [])];
  let hasHeardCtrlC = false;
  const handle = (name: ReceivedSignal["name"]): void => {
    const isFromTerminal = name === "SIGINT" && native().interruptCameFromTerminal();
    hasHeardCtrlC ||= isFromTerminal;
    const signal = { name, number: constants.signals[name], isFromTerminal };
    // A program that sends TERM or INT to oma means it, so that oma can always be stopped.
    const mayBeIgnored = name !== "SIGTERM" && (name !== "SIGINT" || isFromTerminal);
    if ((mayBeIgnored && ignored.includes(signal.number)) || divert?.(signal)) return;
    stopBy(signal, session);
  };
  for (const name of SIGNALS) process.on(name, handle);
  native().watchInterrupts();
  return () => {
    for (const name of SIGNALS) process.off(name, handle);
    // Node drops a signal that is still on its way to a handler.
    const { SIGINT } = constants.signals;
    if (!hasHeardCtrlC && !ignored.includes(SIGINT) && native().interruptCameFromTerminal()) endBySignal(SIGINT);
  };
}

/** Makes oma die by this signal, in place of exiting, once it has cleaned up. */
export function endBySignal(signal: number): void {
  fatalSignal = signal;
}

export function exit(): never {
  if (fatalSignal !== undefined) native().dieBy(fatalSignal);
  process.exit();
}

function stopBy({ name, number, isFromTerminal }: ReceivedSignal, session: Session): void {
  // A shell goes on with its script after Ctrl-C, unless the program that it was waiting for has died of it.
  if (isFromTerminal) endBySignal(number);
  // On Windows, Ctrl-C is also how an outer oma asks politely.
  const isImpatience = name === "SIGINT" && !(process.platform === "win32" && session.isNested);
  if (isImpatience && session.scope.stop) session.trees.skipsGrace = true;
  if (name === "SIGINT" && !session.isNested) session.cancel();
  else session.interrupt(`oma received ${name}`, 128 + number);
}
