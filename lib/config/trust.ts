import { existsSync, lstatSync, statSync } from "node:fs";
import { upwardFrom } from "./paths";

/** Says whether a `.git` or `.agents` exists and may be obeyed. */
export type Trust = (path: string) => boolean;

/**
 * Anybody can plant a folder in a shared place such as /tmp. Trusted are the user's own, and those of whoever owns the
 * folder that the user chose to work in: in a container, a mounted project often belongs to another id.
 */
export function trustFrom(workingFolder: string): Trust {
  return (path) => {
    if (!existsSync(path)) return false;
    const owner = lstatSync(path).uid;
    if (owner === (process.geteuid?.() ?? owner)) return true;
    return owner === statSync(upwardFrom(workingFolder).find(existsSync) ?? workingFolder).uid;
  };
}
