// Arguments and variables are bytes on Linux and macOS, and Node replaces those that are not UTF-8. Here each such byte
// travels as a lone surrogate from U+DC80 to U+DCFF, which no real text holds, and becomes the same byte again.
import { isUtf8 } from "node:buffer";
import type { Variables } from "./environment";
import { native } from "./native";

const REPLACEMENT = "\ufffd";
const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

/** `words` are the last of this process's arguments, as Node has decoded them. */
export function exactArguments(words: string[]): string[] {
  if (!words.some((word) => word.includes(REPLACEMENT))) return words;
  const exact = decodeList(native().rawArguments()).slice(-words.length);
  return exact.length === words.length ? exact : words;
}

/** `variables` are this process's, as Node has decoded them. */
export function exactVariables(variables: Variables): Variables {
  const raw = native().rawEnvironment();
  if (isUtf8(raw)) return variables;
  const entries = decodeList(raw).map((entry) => /^([^=]+)=(.*)$/s.exec(entry)?.slice(1) ?? []);
  return Object.fromEntries(entries.filter((entry) => entry.length > 0));
}

export function encodeRawText(text: string): Buffer {
  const parts = text.split(ESCAPED_BYTE);
  if (parts.length === 1 || process.platform === "win32") return Buffer.from(text);
  const isEscape = (index: number): boolean => index % 2 === 1;
  return Buffer.concat(
    parts.map((part, index) => (isEscape(index) ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

/** A string that is not UTF-8 as a whole has all its bytes above ASCII escaped. */
function decodeList(terminated: Buffer): string[] {
  const escapeByte = (byte: string): string => String.fromCharCode(ESCAPE_BASE + byte.charCodeAt(0));
  return terminated
    .toString("latin1")
    .split("\0")
    .slice(0, -1)
    .map((latin1) => {
      const bytes = Buffer.from(latin1, "latin1");
      return isUtf8(bytes) ? bytes.toString() : latin1.replace(/[\x80-\xff]/g, escapeByte);
    });
}
