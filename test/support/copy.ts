import { cpSync } from "node:fs";
import { join } from "node:path";
import { OMA } from "./sandbox";

/** Parts of the built package, without the bytecode that other tests are writing. Returns the copy's command. */
export function copyOfOma(box, parts) {
  const options = { recursive: true, filter: (path) => !path.endsWith("compile-cache") };
  for (const part of parts) cpSync(join(OMA, "../..", part), join(box.root, "copy", part), options);
  return join(box.root, "copy/bin/oma.js");
}
