import { existsSync, readlinkSync } from "node:fs";
import { isAbsolute } from "node:path";
import { errorMessage, OmaError } from "../errors";

/** A folder that was deleted goes by its former name, which still leads to the project's config and sessions. */
export function workingFolder(): string {
  try {
    return process.cwd();
  } catch (error) {
    const name = nameOfDeletedFolder();
    if (name === undefined) throw new OmaError(`cannot find the working folder: ${errorMessage(error)}`);
    return name;
  }
}

/** Linux remembers the name. Elsewhere only the shell may, and dash, for one, forgets it. */
export function nameOfDeletedFolder(): string | undefined {
  const link = "/proc/self/cwd";
  const name = existsSync(link) ? readlinkSync(link).replace(/ \(deleted\)$/, "") : process.env.PWD;
  return name !== undefined && isAbsolute(name) ? name : undefined;
}
