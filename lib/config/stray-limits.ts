// Keys outside `session` belong to other tools and are ignored, so a slip in indentation, or in the word `session`,
// would quietly remove a limit. This finds limits that have ended up there, and leaves other tools' own limits alone.

import { entriesOf, type KeyPath } from "./content";
import { canonical, isSlipFor, nearest } from "./spelling";
import type { UserFile } from "./user-file";

/** Limits wherever they stand in a part of the file that is oma's. */
const OUR_KEYS = ["quotacap", "spawncount", "pervendor", "usagepercent"];
/** Limits at the top of the file, or directly under one of our sections. */
const LIMIT_KEYS = ["timeoutseconds", "timeoutsecs", "timeout", "deadline", "tokens", "costusd"];
const SECTIONS = ["session", "sessions", "execution", "quota"];
/** The other keys at the top of the file that oma reads. */
const NEIGHBOURS = ["agents", "vendors"];
/** `session.execution.deadline`, `session_timeout` and `quota_cap/tokens`, once canonical. */
const PATH_AS_KEY =
  /^(session|execution|quotacap)\W{0,3}(execution|quotacap|timeout|deadline|tokens|spawncount|cost|per)/;

/** Where a key stands: directly in one of our sections, elsewhere in a part that oma reads, or in another tool's. */
type Ground = "section" | "ours" | "foreign";

export function refuseStrayLimits(file: UserFile): void {
  const entries = entriesOf(file.content);
  const inEffect = new Set(entries.flatMap(([key, value]) => (isSession(key) ? collectionsIn(value) : [])));
  for (const [key, value] of entries) {
    const stray = isSession(key) ? undefined : findLimit([key], value, "section", inEffect);
    if (!stray) continue;
    const hint = nearest(key, ["session"]) ? `did you mean "session" for "${key}"?` : "check its indentation";
    file.fail(stray, `has no effect here; limits go under session: > execution: or session: > quota_cap:; ${hint}`);
  }
}

/** `inEffect` holds what `session` uses: an anchor may be defined anywhere. */
function findLimit(path: KeyPath, value: unknown, ground: Ground, inEffect: Set<unknown>): KeyPath | undefined {
  if (inEffect.has(value)) return undefined;
  const key = path.at(-1);
  const isScalar = typeof value !== "object" || value === null;
  if (typeof key === "string" && isLimit(key, ground, isScalar)) return path;
  if (isScalar) return undefined;

  const below = typeof key === "string" ? groundBelow(key, ground, path.length === 1) : ground;
  // An indented `session` has its `execution` below it, or beside it if only the one line has slipped.
  const hasSlipped = isSession(key) || entriesOf(value).some(([name, inner]) => isSession(name) && !inner);
  for (const [step, inner] of Array.isArray(value) ? value.entries() : entriesOf(value)) {
    const isOurs = hasSlipped && below === "foreign" && canonical(String(step)) === "execution";
    const found = findLimit([...path, step], inner, isOurs ? "ours" : below, inEffect);
    if (found) return found;
  }
  return undefined;
}

function isLimit(key: string, ground: Ground, isScalar: boolean): boolean {
  if (ground === "foreign") return canonical(key) === "quotacap";
  if (isOneOf(key, OUR_KEYS)) return true;
  return ground === "section" && ((isScalar && isOneOf(key, LIMIT_KEYS)) || PATH_AS_KEY.test(canonical(key)));
}

function groundBelow(key: string, ground: Ground, isAtTop: boolean): Ground {
  if (ground === "foreign") return "foreign";
  if (isOneOf(key, SECTIONS)) return "section";
  if (!isAtTop || NEIGHBOURS.includes(canonical(key))) return "ours";
  const isTypo = ["null", ""].includes(canonical(key)) || nearest(key, ["session"]) !== undefined;
  return isTypo ? "section" : "foreign";
}

function isOneOf(key: string, words: string[]): boolean {
  const name = canonical(key);
  // A stray character in the indentation becomes the first word of a key.
  const lastWord = canonical(key.slice(key.lastIndexOf("  ") + 1));
  return words.some((word) => word === name || word === lastWord || isSlipFor(name, word));
}

function isSession(key: unknown): boolean {
  return typeof key === "string" && canonical(key) === "session";
}

function collectionsIn(value: unknown): unknown[] {
  return typeof value === "object" && value !== null ? [value, ...Object.values(value).flatMap(collectionsIn)] : [];
}
