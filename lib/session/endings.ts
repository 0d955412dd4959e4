// How each command ended, as its keeper wrote it down. It outlives an oma that died before it could record the same.
import { join } from "node:path";
import type { SessionState } from "../journal/state";
import { LogFollower } from "./log-follower";

export interface KeptEnding {
  exitCode: number;
  /** The command had been asked to stop by then. */
  wasStopped: boolean;
}

/** Kept with the state, so that ending a thousand trees reads the file once. */
const readSoFar = new WeakMap<SessionState, { file: LogFollower; endings: Map<string, KeptEnding> }>();

/** All keepers of a session append to one file, because a file for each would slow down short commands. */
export function endingsFile(folder: string): string {
  return join(folder, "endings");
}

/** Nothing if the command never started, or its keeper was killed first. */
export function findEnding(folder: string, state: SessionState, marker: string): KeptEnding | undefined {
  const known = readSoFar.get(state) ?? { file: new LogFollower(endingsFile(folder)), endings: new Map() };
  readSoFar.set(state, known);
  for (let lines = known.file.read(); lines; lines = known.file.read()) {
    for (const line of lines) {
      const [, tree, exitCode, manner] = /^(\S+) (-?\d+) (finished|stopped)$/.exec(line) ?? [];
      if (tree) known.endings.set(tree, { exitCode: Number(exitCode), wasStopped: manner === "stopped" });
    }
  }
  return known.endings.get(marker);
}
