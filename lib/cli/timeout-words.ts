// The words of GNU timeout's command line.
import { constants } from "node:os";
import type { Option } from "commander";
import { OmaError } from "../errors";

const UNIT_SECONDS: Record<string, number> = { "": 1, s: 1, m: 60, h: 3600, d: 86_400 };
const DECIMAL = /^(\d+\.?\d*|\.\d+)(e[+-]?\d+)?/i;
const HEXADECIMAL = /^0x(?=\.?[\da-f])([\da-f]*)\.?([\da-f]*)(?:p([+-]?\d+))?/i;
const INFINITE = /^inf(inity)?/i;
/** The range of glibc's real-time signals. */
const [RTMIN, RTMAX] = [34, 64];

/** A number as C's strtod reads it, and then s, m, h or d. */
export function parseInterval(text: string): number {
  const [, sign, unsigned = ""] = /^\s*([+-]?)(.*)$/s.exec(text) ?? [];
  const { value, length } = readNumber(unsigned);
  const unit = unsigned.slice(length);
  if (length === 0 || !Object.hasOwn(UNIT_SECONDS, unit) || (sign === "-" && value > 0)) {
    throw new OmaError(`invalid time interval "${text}": expected a number, with s, m, h or d after it if you like`);
  }
  return value * (UNIT_SECONDS[unit] ?? 1);
}

/** A name, with or without SIG, or a number, which may be a shell's exit code for that signal. */
export function parseSignal(text: string): number {
  const names = signalsByName();
  const given = /^\d{1,9}$/.test(text) ? Number(text) : names.get(text.toUpperCase().replace(/^SIG/, ""));
  const number = given !== undefined && given >= 128 ? given % (given >= 255 ? 256 : 128) : given;
  if (number === undefined || ![...names.values()].includes(number)) throw new OmaError(`"${text}": invalid signal`);
  return number;
}

export function nameSignal(number: number): string {
  return [...signalsByName()].find(([, other]) => other === number)?.[0] ?? String(number);
}

/** Spells out long options that are cut short but unambiguous, as getopt allows, up to the first operand. */
export function expandOptions(words: string[], options: readonly Option[]): string[] {
  const [word = "", ...rest] = words;
  if (!/^-./.test(word) || word === "--") return words;
  const [name = "", ...value] = word.split("=");
  const matches = options.filter(({ long }) => name.startsWith("--") && long?.startsWith(name));
  const option = matches.length === 1 ? matches[0] : undefined;
  const valueWords = (option ? option.required && value.length === 0 : /^-[fpv]*[ks]$/.test(word)) ? 1 : 0;
  const spelled = [option?.long ?? name, ...value].join("=");
  return [spelled, ...rest.slice(0, valueWords), ...expandOptions(rest.slice(valueWords), options)];
}

function readNumber(text: string): { value: number; length: number } {
  const hexadecimal = HEXADECIMAL.exec(text);
  const [number = "", digits = ""] = hexadecimal ?? DECIMAL.exec(text) ?? [];
  if (number === "") return { value: Infinity, length: INFINITE.exec(text)?.[0].length ?? 0 };
  const [, , fraction = "", exponent = "0"] = hexadecimal ?? [];
  if (/^[0.]*$/.test(digits + fraction)) return { value: 0, length: number.length };
  const value = hexadecimal
    ? Number.parseInt(digits + fraction, 16) * 2 ** (Number(exponent) - 4 * fraction.length)
    : Number(number);
  // A duration too small for a double must not turn into 0, which means none.
  return { value: value || Number.MIN_VALUE, length: number.length };
}

function signalsByName(): Map<string, number> {
  const names = new Map(Object.entries(constants.signals).map(([name, number]) => [name.slice("SIG".length), number]));
  names.set("EXIT", 0);
  if (process.platform !== "linux") return names;
  for (let offset = 0; offset <= RTMAX - RTMIN; offset++) {
    names.set(offset ? `RTMIN+${offset}` : "RTMIN", RTMIN + offset);
    names.set(offset ? `RTMAX-${offset}` : "RTMAX", RTMAX - offset);
  }
  return names;
}
