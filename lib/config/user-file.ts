import * as v from "valibot";
import { OmaError } from "../errors";
import { conform } from "./conform";
import { readTextFile } from "./text-file";
import { type KeyPath, lineOf, parseYaml } from "./yaml";

const KINDS: Record<string, string> = {
  Object: "keys and values",
  Array: "a list",
  string: "text",
  number: "a number",
  boolean: "true or false",
  null: "nothing",
  '""': "nothing",
};

/** A YAML or JSON file that a user wrote. Its errors name the file, the line and the key. */
export class UserFile {
  readonly content: unknown;
  readonly #text: string;

  constructor(readonly path: string) {
    this.#text = readTextFile(path);
    this.content = parseYaml(this.#text, path);
  }

  validate<Schema extends v.GenericSchema>(schema: Schema): v.InferOutput<Schema> {
    const conformed = conform(this.content, schema, (keys, cause) => this.fail(keys, cause));
    const result = v.safeParse(schema, conformed, { abortEarly: true, message: describeIssue });
    if (result.success) return result.output;
    const [issue] = result.issues;
    return this.fail(issue.path?.map(({ key }) => key as string | number) ?? [], issue.message);
  }

  place(keys: KeyPath): string {
    const name = keys.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
    return `${this.path}:${lineOf(this.#text, keys)}${name && `: ${name.replace(/^\./, "").slice(0, 200)}`}`;
  }

  fail(keys: KeyPath, cause: string): never {
    throw new OmaError(`${this.place(keys)}: ${cause}`);
  }
}

function describeIssue({ expected, received }: v.BaseIssue<unknown>): string {
  if (received === "undefined") return "is required";
  const got = KINDS[received] ?? received.slice(0, 200);
  return expected ? `expected ${KINDS[expected] ?? expected}, got ${got}` : `${got} is not valid here`;
}
