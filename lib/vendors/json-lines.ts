// A CLI's stream changes between versions, so each field is read as what it should be, or as empty.
import type { AgentEvent, StreamReader } from "./interpreter";

export type Fields = Readonly<Record<string, unknown>>;

const NO_FIELDS: Fields = {};

export function jsonLines(read: (event: Fields) => AgentEvent[]): StreamReader {
  return (line) => {
    const event = parseObject(line);
    return event ? read(event) : [];
  };
}

export function parseObject(line: string): Fields | undefined {
  if (!line.startsWith("{")) return undefined;
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

export function asFields(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : NO_FIELDS;
}

export function asList(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map(asFields) : [];
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** Never negative, and small enough that sums stay finite. */
export function asAmount(value: unknown): number {
  return typeof value === "number" && value > 0 && value <= Number.MAX_SAFE_INTEGER ? value : 0;
}
