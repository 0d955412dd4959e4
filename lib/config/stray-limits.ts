import { isMapping } from "./conform";
import { canonical, nearest } from "./spelling";
import type { UserFile } from "./user-file";
import type { KeyPath } from "./yaml";

const DEADLINE_KEYS = ["timeoutseconds", "deadline"];
const SESSION_KEYS = [...DEADLINE_KEYS, "execution", "quotacap"];

/**
 * Unknown top-level keys belong to other tools and are ignored, so a slip in indentation or in the word `session` would
 * quietly remove the limit. This finds limits that have ended up outside `session`.
 */
export function refuseStrayLimits(file: UserFile): void {
  const seen = new Set<unknown>();
  for (const [key, value] of Object.entries(isMapping(file.content) ? file.content : {})) {
    const name = canonical(key);
    if (name === "session") continue;
    const stray = isStrayKey(name, value) ? [key] : findLimit(value, [key], seen);
    if (!stray) continue;
    const hint = nearest(key, ["session"]) ? `did you mean "session" for "${key}"?` : "check its indentation";
    file.fail(stray, `has no effect here; limits go under session: > execution: or session: > quota_cap:; ${hint}`);
  }
}

function isStrayKey(name: string, value: unknown): boolean {
  if (DEADLINE_KEYS.includes(name) || /session\W+(execution|quotacap)/.test(name)) return true;
  const keys = isMapping(value) ? Object.keys(value).map(canonical) : [];
  return nearest(name, ["session"]) !== undefined && keys.some((key) => nearest(key, SESSION_KEYS));
}

function findLimit(value: unknown, path: KeyPath, seen: Set<unknown>): KeyPath | undefined {
  const name = canonical(String(path.at(-1)));
  if (name === "quotacap") return path;
  if (!isMapping(value) || seen.has(value)) return undefined;
  seen.add(value);
  for (const [key, inner] of Object.entries(value)) {
    if (name === "execution" && DEADLINE_KEYS.includes(canonical(key))) return [...path, key];
    const found = findLimit(inner, [...path, key], seen);
    if (found) return found;
  }
  return undefined;
}
