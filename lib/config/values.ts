// The kinds of value that users' files have in common.
import * as v from "valibot";
import { LIMITS } from "./limits";

export const word = v.pipe(v.string(), v.excludes("\0", "holds a NUL character"));
export const text = v.pipe(word, v.regex(/\S/, "is empty"));
export const seconds = v.pipe(v.number(), v.minValue(0), v.maxValue(LIMITS.seconds));
export const positiveSeconds = v.pipe(seconds, v.gtValue(0));
export const count = v.pipe(v.number(), v.integer("expected a whole number"), v.minValue(0));
export const amount = v.pipe(v.number(), v.minValue(0), v.maxValue(Number.MAX_SAFE_INTEGER));
export const argv = v.pipe(v.array(word), v.minLength(1, "is empty"));
export const command = v.union([text, argv], "expected a shell command, or a list of a program and its arguments");

type Described<Schema extends v.GenericSchema> = v.OptionalSchema<
  v.SchemaWithPipe<readonly [Schema, v.DescriptionAction<v.InferOutput<Schema>, string>]>,
  undefined
>;

/** An optional key; the description reaches editors through the JSON Schema. */
export function key<Schema extends v.GenericSchema>(schema: Schema, description: string): Described<Schema> {
  return v.optional(v.pipe(schema, v.description(description)));
}
