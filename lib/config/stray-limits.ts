// Keys outside `session` belong to other tools and are ignored, so a slip in indentation, or in the word `session`,
// would quietly remove a limit. This finds limits that have ended up there.
import { canonical, isSlipFor, nearest } from "./spelling";
import type { UserFile } from "./user-file";
import { entriesOf, type KeyPath } from "./yaml";

/** No other tool has these, at any depth. */
const OUR_KEYS = ["quotacap", "spawncount", "pervendor"];
/** These are limits at the top of the file, or directly under one of our sections. */
const LIMIT_KEYS = ["timeoutseconds", "timeoutsecs", "timeout", "deadline", "tokens", "costusd"];
const SECTIONS = ["session", "sessions", "execution", "quota"];
/** `session.execution.deadline`, `session_timeout` and `quota_cap/tokens`, once canonical. */
const PATH_AS_KEY =
  /^(session|execution|quotacap)\W{0,3}(execution|quotacap|timeout|deadline|tokens|spawncount|cost|per)/;

export function refuseStrayLimits(file: UserFile): void {
  const entries = entriesOf(file.content);
  const isSession = (key: string): boolean => canonical(key) === "session";
  const inEffect = new Set(entries.flatMap(([key, value]) => (isSession(key) ? collectionsIn(value) : [])));
  for (const [key, value] of entries) {
    const stray = isSession(key) ? undefined : findLimit([key], value, true, inEffect);
    if (!stray) continue;
    const hint = nearest(key, ["session"]) ? `did you mean "session" for "${key}"?` : "check its indentation";
    file.fail(stray, `has no effect here; limits go under session: > execution: or session: > quota_cap:; ${hint}`);
  }
  refuseEmptyPerVendor(file, entries.find(([key]) => isSession(key))?.[1]);
}

/** `inEffect` holds what `session` uses: an anchor may be defined anywhere. */
function findLimit(path: KeyPath, value: unknown, isInSection: boolean, inEffect: Set<unknown>): KeyPath | undefined {
  if (inEffect.has(value)) return undefined;
  const key = path.at(-1);
  const name = typeof key === "string" ? canonical(key) : "";
  // A stray character in the indentation becomes the first word of a key.
  const lastWord = typeof key === "string" ? canonical(key.slice(key.lastIndexOf("  ") + 1)) : "";
  const isOneOf = (words: string[]): boolean =>
    words.some((word) => word === name || word === lastWord || isSlipFor(name, word));
  if (isOneOf(OUR_KEYS)) return path;
  const isScalar = typeof value !== "object" || value === null;
  if (isInSection && ((isScalar && isOneOf(LIMIT_KEYS)) || PATH_AS_KEY.test(name))) return path;
  if (isScalar) return undefined;

  const isTypoAtTop = path.length === 1 && (name === "null" || name === "" || nearest(name, ["session"]) !== undefined);
  const isSection = typeof key === "number" ? isInSection : isTypoAtTop || isOneOf(SECTIONS);
  for (const [step, inner] of Array.isArray(value) ? value.entries() : entriesOf(value)) {
    const found = findLimit([...path, step], inner, isSection, inEffect);
    if (found) return found;
  }
  return undefined;
}

/** Its entries have names of the user's choosing, so their absence is the only sign that they have slipped out. */
function refuseEmptyPerVendor(file: UserFile, session: unknown): void {
  const settings = entriesOf(session).flatMap(([, section]) => entriesOf(section));
  if (!settings.some(([key, value]) => canonical(key) === "pervendor" && !value)) return;
  file.fail(["session", "quota_cap", "per_vendor"], "is empty; indent its vendors below it, or remove it");
}

function collectionsIn(value: unknown): unknown[] {
  return typeof value === "object" && value !== null ? [value, ...Object.values(value).flatMap(collectionsIn)] : [];
}
