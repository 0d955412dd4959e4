// The one validator, for users' files and for the library's arguments.
import * as v from "valibot";
import { conform } from "./conform";
import type { KeyPath } from "./content";

const KINDS: Record<string, string> = {
  Object: "keys and values",
  Array: "a list",
  string: "text",
  number: "a number",
  boolean: "true or false",
  null: "nothing",
  '""': "nothing",
};

/** `fail` gets the place and the cause of the first fault. */
export function validate<Schema extends v.GenericSchema>(
  content: unknown,
  schema: Schema,
  fail: (keys: KeyPath, cause: string) => never,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, conform(content, schema, fail), { abortEarly: true, message: describeIssue });
  if (result.success) return result.output;
  const [issue] = result.issues;
  return fail(issue.path?.map(({ key }) => key as string | number) ?? [], issue.message);
}

/** `tasks[2].verify`. */
export function describeKeys(keys: KeyPath): string {
  const name = keys.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
  return name.replace(/^\./, "").slice(0, 200);
}

function describeIssue({ expected, received }: v.BaseIssue<unknown>): string {
  if (received === "undefined") return "is required";
  const got = KINDS[received] ?? received.slice(0, 200);
  return expected ? `expected ${KINDS[expected] ?? expected}, got ${got}` : `${got} is not valid here`;
}
