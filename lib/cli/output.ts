// Never through process.stdout or process.stderr: touching them makes a shared pipe non-blocking, and the command's
// own writes then fail. And not synchronously while trees run, because a reader that has stalled must not delay a stop.
import { fstatSync, write, writeSync } from "node:fs";
import { promisify } from "node:util";
import { errorCode } from "../errors";
import { delay } from "../process/wait";
import { plainText } from "./plain-text";

export const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;
const BUSY_RETRY_MS = 10;
const writeInBackground = promisify(write);
const READER_IS_GONE = ["EPIPE", "ECONNRESET", "EOF", "EIO"];

/** In one queue, so that stdout and stderr keep their order on a terminal. */
let queue: { fd: number; chunks: Uint8Array[] }[] = [];
let writing: Promise<void> | undefined;
const broken = new Map<number, unknown>();
let mayBlock = false;
let makeRoom: (() => void) | undefined;

/** For when no tree is left to stop. Writing then needs no thread, which a machine that is out of processes would refuse. */
export function allowBlockingWrites(): void {
  mayBlock = true;
}

/** Calls `listener` once, ahead of the next output, so that the live view can get out of its way. */
export function beforeNextOutput(listener: (() => void) | undefined): void {
  makeRoom = listener;
}

export function send(fd: number, data: string | Uint8Array): void {
  const listener = makeRoom;
  makeRoom = undefined;
  listener?.();
  const bytes = typeof data === "string" ? Buffer.from(data) : data;
  const last = queue.at(-1);
  if (last?.fd === fd) last.chunks.push(bytes);
  else queue.push({ fd, chunks: [bytes] });
  writing ??= writeQueue();
}

/** Resolves once everything has been written, or has turned out to be unwritable. */
export async function drained(): Promise<void> {
  await writing;
}

/** Its reader has gone, or its terminal has closed. */
export function isBroken(fd: number): boolean {
  return broken.has(fd);
}

/** Why output was lost that somebody still wanted, as on a full disk. */
export function lostOutput(): unknown {
  const error = broken.get(STDOUT);
  return READER_IS_GONE.includes(errorCode(error) ?? "") ? undefined : error;
}

export function mayBeTerminal(fd: number): boolean {
  // Windows cannot stat every handle.
  return process.platform === "win32" ? isWindowsConsole(fd) : fstatSync(fd).isCharacterDevice();
}

/** One of oma's own messages. */
export function say(message: string): void {
  send(STDERR, `oma: ${plainText(message)}\n`);
}

export function printLines(lines: string[], fd = STDOUT): void {
  send(fd, lines.map((line) => `${plainText(line)}\n`).join(""));
}

export function printJson(value: unknown): void {
  send(STDOUT, `${jsonText(value, 2)}\n`);
}

export function jsonText(value: unknown, indent?: number): string {
  // JSON.stringify leaves DEL and the C1 controls as they are.
  const escaped = (control: string): string => `\\u00${control.charCodeAt(0).toString(16)}`;
  return JSON.stringify(value, null, indent).replace(/[\u007f-\u009f]/g, escaped);
}

async function writeQueue(): Promise<void> {
  while (queue.length > 0) {
    const batch = queue;
    queue = [];
    for (const { fd, chunks } of batch) await writeAll(fd, Buffer.concat(chunks));
  }
  writing = undefined;
}

function isWindowsConsole(fd: number): boolean {
  return process.platform === "win32" && process.getBuiltinModule("node:tty").isatty(fd);
}

/** A Windows console reads bytes in its legacy code page; only Node's stream gives it Unicode and escape sequences. */
function windowsConsoleAt(fd: number): NodeJS.WriteStream | undefined {
  if (!isWindowsConsole(fd)) return undefined;
  const stream = fd === STDOUT ? process.stdout : process.stderr;
  return stream.listenerCount("error") > 0 ? stream : stream.on("error", (error) => broken.set(fd, error));
}

async function writeAll(fd: number, bytes: Buffer): Promise<void> {
  const windowsConsole = broken.has(fd) ? undefined : windowsConsoleAt(fd);
  if (windowsConsole) return new Promise((done) => windowsConsole.write(bytes, () => done()));
  for (let offset = 0; offset < bytes.length && !broken.has(fd); ) {
    try {
      offset += mayBlock ? writeSync(fd, bytes, offset) : (await writeInBackground(fd, bytes, offset)).bytesWritten;
    } catch (error) {
      if (errorCode(error) === "EAGAIN") await delay(BUSY_RETRY_MS);
      else broken.set(fd, error);
    }
  }
}
