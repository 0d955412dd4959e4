import { OmaError } from "../errors";

const MAX_LENGTH = 100;
const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*$/u;
/** What git refuses in a branch name, and Windows in a file name. */
const UNUSABLE = /\.\.|\.$|\.lock$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

/** Ids become names of files and branches. */
export function faultInName(name: string): string | undefined {
  if (Buffer.byteLength(name) <= MAX_LENGTH && isPlain(name) && !UNUSABLE.test(name)) return undefined;
  const rule = `up to ${MAX_LENGTH} letters, digits, "_", "-" and ".", fit to name a file and a git branch`;
  return `${JSON.stringify(name.slice(0, 2 * MAX_LENGTH))} is not a valid name: use ${rule}`;
}

/** The Unicode classes take a millisecond to compile, so ASCII is tried first. */
function isPlain(name: string): boolean {
  return /^\w[\w.-]*$/.test(name) || NAME.test(name);
}

export function checkName(name: string, what: string): string {
  const fault = faultInName(name);
  if (fault) throw new OmaError(`${what}: ${fault}`);
  return name;
}

/** Unique, not secret: V8 seeds Math.random from the OS, and node:crypto is slow to load. */
export function randomId(length = 16): string {
  let id = "";
  while (id.length < length)
    id += Math.floor((1 + Math.random()) * 2 ** 32)
      .toString(16)
      .slice(1);
  return id.slice(0, length);
}

/** Sorts by time: `20300131-180000-3fa9c1`. */
export function newSessionId(now: number): string {
  const stamp = new Date(now).toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${stamp}-${randomId(6)}`;
}
