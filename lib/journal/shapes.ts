// What the journal's records are made of. Times are epoch milliseconds.
import * as v from "valibot";

export const text = v.string();
export const number = v.number();
/** What a Date can hold. */
export const time = v.pipe(number, v.minValue(-8e15), v.maxValue(8e15));
export const texts = v.array(text);
export const command = v.union([text, texts]);
export const maybe = v.optional;

export const identity = v.object({ pid: number, start: v.pipe(text, v.regex(/^\d{1,19}$/)) });

export const stopReason = v.picklist([
  "timeout",
  "cancelled",
  "quota",
  "usage-limit",
  "interrupted",
  "task-timeout",
  "attempt-timeout",
  "verify-timeout",
  "reserve",
  "idle",
  "memory",
  "stalled",
  "fail-fast",
  "error",
]);

export const outcome = v.picklist([
  "completed",
  "partial",
  "blocked",
  "failed",
  "timeout",
  "cancelled",
  "interrupted",
  "quota",
]);

export type StopReason = v.InferOutput<typeof stopReason>;
export type Outcome = v.InferOutput<typeof outcome>;

/** An entry for a record that only informs, so that a release that does not know its type may pass over it. */
export const SKIPPABLE = { skippable: v.literal(true) };

type EventSchema<Type extends string, Entries extends v.ObjectEntries> = v.ObjectSchema<
  { type: v.LiteralSchema<Type, undefined>; at: typeof time } & Entries,
  undefined
>;

export function event<Type extends string, Entries extends v.ObjectEntries>(
  type: Type,
  entries: Entries,
): EventSchema<Type, Entries> {
  return v.object({ type: v.literal(type), at: time, ...entries });
}

/** Any of the events in a table of schemas. */
export type EventIn<Schemas extends Record<string, v.GenericSchema>> = v.InferOutput<Schemas[keyof Schemas]>;
