import { isAbsolute } from "node:path";
import { errorCode, errorMessage, OmaError } from "../errors";

/** A path that leads nowhere, so that only a command that inherits the folder can start. */
const NAMELESS = "/(a deleted folder)";

/** For a folder that was deleted, the name that the shell last knew it by. That still leads to the project's config. */
export function workingFolder(): string {
  try {
    return process.cwd();
  } catch (error) {
    const { PWD } = process.env;
    if (PWD && isAbsolute(PWD)) return PWD;
    if (errorCode(error) === "ENOENT") return NAMELESS;
    throw new OmaError(`cannot find the working folder: ${errorMessage(error)}`);
  }
}
