import { lstatSync, readFileSync } from "node:fs";

/** All that resolving a command asks of the disk. */
export interface Files {
  isFile(path: string): boolean;
  read(path: string): string;
}

export const DISK: Files = {
  isFile(path: string): boolean {
    try {
      // Not stat, which fails on the aliases of Store apps.
      return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === false;
    } catch {
      return false;
    }
  },
  read: (path: string): string => readFileSync(path, "utf8"),
};
