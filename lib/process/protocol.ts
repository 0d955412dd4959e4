// native/keeper/protocol.h is the other end, and describes the format.
import type { Identity } from "./native";
import { encodeRawText } from "./raw-text";

/** Paths of files that exist; what is left out is inherited. */
export interface Stdio {
  stdin?: string;
  stdout?: string;
  stderr?: string;
  /** With an inherited stdin: where the input is saved, so that a later attempt can be given the same. */
  replay?: string;
}

/** How one of stdin, stdout and stderr is connected. */
export interface Stream {
  route: "inherit" | "file" | "log" | "followed-log" | "replay";
  path?: string;
}

export interface Launch {
  program: string;
  argv: string[];
  /** Empty for this process's own, which may have no name. */
  cwd: string;
  /** From `Environment.block`. */
  environment: string;
  streams: [stdin: Stream, stdout: Stream, stderr: Stream];
  maxLogBytes: number;
  /** The file to which the keeper appends how the command ended. */
  endings?: string;
  ignoredSignals?: number[];
  maxOpenFiles?: number;
  marker: string;
  spare: string[];
  /** On the clock of `uptimeMs`; may be infinite. */
  deadline: number;
  graceMs: number;
}

/** A POSIX signal, and who in the tree gets it. */
export interface TreeSignal {
  number: number;
  to: "all" | "leader";
}

export type Report =
  | { type: "failed"; exitCode: number; message: string }
  | { type: "started"; leader: Identity }
  | { type: "stopping" | "logged" }
  | { type: "exited"; exitCode: number; signal?: number }
  | { type: "full"; stream: number }
  | { type: "unlogged"; message: string }
  | { type: "empty"; cpuMs: number; peakBytes: number; leftSpared: boolean };

export function encodeRequest(fields: (string | number)[], tail = ""): Buffer {
  const frame = encodeRawText(`size${fields.join("\0")}\0${tail}`);
  frame.writeUInt32LE(frame.length - "size".length);
  return frame;
}

export function encodeStart(launch: Launch): Buffer {
  const { deadline, graceMs, cwd, program, marker, endings = "", maxLogBytes, maxOpenFiles = 0 } = launch;
  const streams = launch.streams.flatMap(({ route, path = "" }) => [route, path]);
  const lists = [launch.ignoredSignals ?? [], launch.spare, launch.argv].flatMap((list) => [list.length, ...list]);
  const fields = ["start", deadline, graceMs, cwd, program, marker, endings, ...streams, maxLogBytes, maxOpenFiles];
  return encodeRequest([...fields, ...lists], launch.environment);
}

export function decodeReport(line: string): Report | undefined {
  const [type, first = "", ...rest] = line.split(" ");
  const second = rest.join(" ");
  switch (type) {
    case "failed":
      return { type, exitCode: Number(first), message: second };
    case "started":
      return { type, leader: { pid: Number(first), start: second } };
    case "stopping":
    case "logged":
      return { type };
    case "exited":
      return { type, exitCode: Number(first), signal: Number(second) || undefined };
    case "full":
      return { type, stream: Number(first) };
    case "unlogged":
      return { type, message: line.slice(type.length + 1) };
    case "empty":
      return { type, cpuMs: Number(first), peakBytes: Number(rest[0]), leftSpared: rest[1] === "spared" };
    default:
      return undefined;
  }
}
