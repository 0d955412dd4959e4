import { readdirSync } from "node:fs";
import { join } from "node:path";

/** A folder that is missing or unreadable is empty: usage then comes from stdout alone. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

export function findFile(folders: readonly string[], ending: string): string | undefined {
  for (const folder of folders) {
    const name = namesIn(folder).find((candidate) => candidate.endsWith(ending));
    if (name) return join(folder, name);
  }
  return undefined;
}
