import type * as v from "valibot";
import { OmaError } from "../errors";
import type { KeyPath } from "./content";
import { readTextFile } from "./text-file";
import { describeKeys, validate } from "./validate";
import { lineOf, parseYaml, type Scalars } from "./yaml";

/** A YAML or JSON file that a user wrote. Its errors name the file, the line and the key. */
export class UserFile {
  readonly content: unknown;
  readonly #text: string;

  constructor(
    readonly path: string,
    scalars?: Scalars,
  ) {
    this.#text = readTextFile(path);
    this.content = parseYaml(this.#text, path, scalars);
  }

  validate<Schema extends v.GenericSchema>(schema: Schema, content: unknown = this.content): v.InferOutput<Schema> {
    return validate(content, schema, (keys, cause) => this.fail(keys, cause));
  }

  place(keys: KeyPath): string {
    const name = describeKeys(keys);
    return `${this.path}:${lineOf(this.#text, keys)}${name && `: ${name}`}`;
  }

  fail(keys: KeyPath, cause: string): never {
    throw new OmaError(`${this.place(keys)}: ${cause}`);
  }
}
