// native/keeper/protocol.h is the other end, and describes the format.
import type { Identity } from "./native";

/** Paths of files that exist; what is left out is inherited. */
export interface Stdio {
  stdin?: string;
  stdout?: string;
  stderr?: string;
}

export interface Launch {
  program: string;
  argv: string[];
  cwd: string;
  /** From `Environment.block`. */
  environment: string;
  stdio: Stdio;
  marker: string;
  spare: string[];
  /** On the clock of `uptimeMs`; may be infinite. */
  deadline: number;
  graceMs: number;
}

export type Report =
  | { type: "started"; leader: Identity }
  | { type: "failed"; exitCode: number; message: string }
  | { type: "stopping" | "retiring" }
  | { type: "exited"; exitCode: number }
  | { type: "empty"; cpuMs: number; peakBytes: number };

export function encodeRequest(fields: (string | number)[], tail = ""): Buffer {
  const frame = Buffer.from(`size${fields.join("\0")}\0${tail}`);
  frame.writeUInt32LE(frame.length - "size".length);
  return frame;
}

export function encodeStart(launch: Launch): Buffer {
  const { stdin = "", stdout = "", stderr = "" } = launch.stdio;
  const { deadline, graceMs, cwd, program, marker, spare, argv } = launch;
  const fields = ["start", deadline, graceMs, cwd, program, stdin, stdout, stderr, marker];
  return encodeRequest([...fields, spare.length, ...spare, argv.length, ...argv], launch.environment);
}

export function decodeReport(line: string): Report | undefined {
  const [type, first = "", ...rest] = line.split(" ");
  const second = rest.join(" ");
  switch (type) {
    case "started":
      return { type, leader: { pid: Number(first), start: second } };
    case "failed":
      return { type, exitCode: Number(first), message: second };
    case "stopping":
    case "retiring":
      return { type };
    case "exited":
      return { type, exitCode: Number(first) };
    case "empty":
      return { type, cpuMs: Number(first), peakBytes: Number(second) };
    default:
      return undefined;
  }
}
