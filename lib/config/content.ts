// What a user's file, or a caller's argument, holds before it is validated.
import { canonical } from "./spelling";

export type KeyPath = readonly (string | number)[];

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** None for anything but a mapping. */
export function entriesOf(value: unknown): [string, unknown][] {
  return isMapping(value) ? Object.entries(value) : [];
}

/** What stands under these keys, however each is spelt. */
export function valueAt(content: unknown, ...path: string[]): unknown {
  const below = (value: unknown, key: string): unknown => {
    const wanted = canonical(key);
    return entriesOf(value).find(([written]) => canonical(written) === wanted)?.[1];
  };
  return path.reduce(below, content);
}
