import { writeFileSync } from "node:fs";
import { errorMessage, OmaError } from "../../errors";
import { PRIVATE_FILE } from "../../journal/store/locations";

export function writeReport(file: string, text: string): void {
  try {
    // A report quotes the logs, which are private too.
    writeFileSync(file, text, { mode: PRIVATE_FILE });
  } catch (error) {
    throw new OmaError(`cannot write the report to ${file}: ${errorMessage(error)}`);
  }
}
