// Whether there is a terminal to draw on. Every run asks, so this file imports nothing of the live view.
import { readFileSync } from "node:fs";
import { mayBeTerminal } from "../output";

const STDIN = 0;

function isTerminal(fd: number): boolean {
  return mayBeTerminal(fd) && process.getBuiltinModule("node:tty").isatty(fd);
}

export function canDrawOn(fd: number): boolean {
  const { CI = "", TERM } = process.env;
  if (!/^(|0|false)$/i.test(CI) || TERM === "dumb" || !isTerminal(fd)) return false;
  // A script's `&` and xargs give the null device as input, and several views would draw over each other.
  return !mayBeTerminal(STDIN) || isTerminal(STDIN);
}

/** False for a job in the background of the user's shell. Only Linux tells. */
export function isInForeground(): boolean {
  try {
    const stat = readFileSync("/proc/self/stat", "latin1");
    const [, , group, , , foregroundGroup] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return foregroundGroup === group || foregroundGroup === "-1";
  } catch {
    return true;
  }
}
