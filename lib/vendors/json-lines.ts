// A CLI's stream changes between versions, so each field is read as what it should be, or as empty.

export type Fields = Readonly<Record<string, unknown>>;

const NO_FIELDS: Fields = {};
/** A failed parse is slow, so lines that cannot be an object are passed over without one. */
const LOOKS_LIKE_OBJECT = /^\{\s*["}]/;

export function jsonLines<Event>(read: (fields: Fields) => Event[]): (line: string) => Event[] {
  return (line) => {
    const event = parseObject(line);
    return event ? read(event) : [];
  };
}

export function parseObject(line: string): Fields | undefined {
  if (!LOOKS_LIKE_OBJECT.test(line)) return undefined;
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
