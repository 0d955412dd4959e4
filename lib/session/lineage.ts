import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { LIMITS } from "../config/limits";
import { parseInstant } from "../config/time";
import { errorCode, OmaError } from "../errors";
import { isReadOnlyError, Journal } from "../journal/journal";
import { storeOf } from "../journal/store/locations";
import type { Variables } from "../process/environment";
import { pollUntil } from "../process/wait";

const WRITE_BACK_PATIENCE_MS = 2000;

/** What an enclosing oma, or `oma agent env`, has handed down. */
export interface Inheritance {
  deadline?: number;
  /** Set only under another oma. */
  parentFolder?: string;
  markers?: string;
}

export function readInheritance(variables: Variables): Inheritance {
  const { OMA_EXECUTION_DEADLINE: deadline, OMA_EXECUTION_STATE: journal, OMA_EXECUTION_OWNER: markers } = variables;
  return {
    deadline: deadline ? parseInstant(deadline, "OMA_EXECUTION_DEADLINE") : undefined,
    parentFolder: journal ? dirname(journal) : undefined,
    markers: markers || undefined,
  };
}

/** The sessions above a command, nearest first. One that is out of sight, as from a container, is left out. */
export class Ancestors {
  readonly journals: Journal[] = [];

  /** Waits for one that an agent has just deleted to be written back: without it, its caps would not count. */
  async findEnclosing({ parentFolder }: Inheritance): Promise<void> {
    const isComplete = (): boolean => {
      this.close();
      const missing = this.add(parentFolder);
      return missing === undefined || !isInVisibleProject(missing);
    };
    await pollUntil(isComplete, WRITE_BACK_PATIENCE_MS);
  }

  /** Adds a session and those above it. Returns the folder at which the line broke off, if it did. */
  add(folder: string | undefined, except?: string): string | undefined {
    const isKnown = folder === except || this.journals.some((known) => known.folder === folder);
    if (folder === undefined || isKnown) return undefined;
    if (this.journals.length >= LIMITS.sessionDepth) {
      throw new OmaError(`sessions are nested more than ${LIMITS.sessionDepth} deep`);
    }
    let journal: Journal;
    try {
      journal = Journal.follow(folder);
    } catch (error) {
      if (errorCode(error) === "ENOENT") return folder;
      if (isReadOnlyError(error)) return undefined;
      throw error;
    }
    this.journals.push(journal);
    journal.refresh();
    const { header } = journal.state;
    return header ? this.add(header.parent, except) : folder;
  }

  /** Takes out the session with this id, if a command can join it, and returns its folder. */
  takeJoinable(id: string): string | undefined {
    const index = this.journals.findIndex(({ folder, access }) => basename(folder) === id && access !== "read");
    const [joined] = index < 0 ? [] : this.journals.splice(index, 1);
    joined?.close();
    return joined?.folder;
  }

  close(): void {
    for (const journal of this.journals.splice(0)) journal.close();
  }
}

function isInVisibleProject(sessionFolder: string): boolean {
  const root = resolve(sessionFolder, "../../../..");
  return storeOf({ root, configFiles: [] }) === dirname(sessionFolder) && existsSync(root);
}
