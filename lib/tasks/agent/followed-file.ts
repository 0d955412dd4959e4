import { LIMITS } from "../../config/limits";
import { LogFollower } from "../../session/log-follower";
import { readHead, statLog } from "../../session/logs";
import type { AgentEvent, StreamReader } from "../../vendors/interpreter";

/** Enough for a CLI's closing events. */
const TAIL_BYTES = 256 * 1024;

/** A file to which an agent's CLI writes, as events. */
export interface FollowedFile {
  /** The next piece. Nothing at the end of the file. */
  read(): AgentEvent[] | undefined;
  /** A last line without a newline. */
  readRest(): AgentEvent[];
  /** Returns the number of bytes that were passed over. */
  skipToTail(): number;
}

export function followLines(path: string, read: StreamReader): FollowedFile {
  const follower = new LogFollower(path, LIMITS.streamLineBytes);
  return {
    read: () => follower.read()?.flatMap((line) => read(line)),
    readRest: () => follower.takeUnfinished().flatMap((line) => read(line)),
    skipToTail() {
      const { position } = follower;
      follower.skipTo(follower.measure() - TAIL_BYTES);
      return follower.position - position;
    },
  };
}

/** For a file that is one JSON document, which its CLI writes anew for every change. */
export function followDocument(path: string, read: StreamReader): FollowedFile {
  let seen = "";
  return {
    read() {
      const { size = 0, mtimeMs = 0 } = statLog(path) ?? {};
      if (seen === `${size} ${mtimeMs}`) return undefined;
      seen = `${size} ${mtimeMs}`;
      return read(readHead(path, LIMITS.streamLineBytes));
    },
    readRest: () => [],
    skipToTail: () => 0,
  };
}
