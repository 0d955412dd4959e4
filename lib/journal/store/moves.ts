// A journal holds absolute paths, and is never rewritten. When its project moves, they are translated as they are read.
import { isAbsolute, join, relative } from "node:path";
import * as v from "valibot";
import { isWithin } from "../../config/paths";

/** `until` keeps later records out of it: something else may be at `from` by then. */
export const moveSchema = v.object({ from: v.string(), to: v.string(), until: v.number() });

export type Move = v.InferOutput<typeof moveSchema>;

/** The fields, in any record, that hold a path. */
const PATH_FIELDS = new Set(["root", "parent", "folder", "workspace", "cwd", "repository", "answer"]);

/** Earlier moves are extended to the new place, so that one step always suffices. The most specific comes first. */
export function addMove(moves: Move[], move: Move): Move[] {
  if (move.from === move.to) return moves;
  const earlier = moves
    .filter(({ from }) => from !== move.from)
    .map((one) => ({ ...one, to: translate(one.to, [move]) }));
  return [...earlier, move].filter(({ from, to }) => from !== to).sort((a, b) => b.from.length - a.from.length);
}

/** Translates the paths in a record, in place. */
export function followMoves<Event extends { at: number }>(record: Event, moves: Move[]): Event {
  const since = moves.filter(({ until }) => record.at <= until);
  if (since.length > 0) translateFields(record, since);
  return record;
}

function translateFields(value: object, moves: Move[]): void {
  for (const field in value) {
    const inner: unknown = Reflect.get(value, field);
    if (typeof inner === "string" && PATH_FIELDS.has(field)) Object.assign(value, { [field]: translate(inner, moves) });
    else if (typeof inner === "object" && inner !== null && field !== "env") translateFields(inner, moves);
  }
}

function translate(path: string, moves: Move[]): string {
  const move = isAbsolute(path) ? moves.find(({ from }) => isWithin(from, path)) : undefined;
  return move ? join(move.to, relative(move.from, path)) : path;
}
