import { basename, dirname } from "node:path";
import { LIMITS } from "../config/limits";
import { parseInstant } from "../config/time";
import { errorCode, OmaError } from "../errors";
import { Journal } from "../journal/journal";
import { isReadOnlyError } from "../journal/store/folders";
import type { Variables } from "../process/environment";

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

  /** Adds a session and those above it. */
  add(folder: string | undefined, except?: string): void {
    const isKnown = folder === except || this.journals.some((known) => known.folder === folder);
    if (folder === undefined || isKnown) return;
    if (this.journals.length >= LIMITS.sessionDepth) {
      throw new OmaError(`sessions are nested more than ${LIMITS.sessionDepth} deep`);
    }
    let journal: Journal;
    try {
      journal = Journal.follow(folder);
    } catch (error) {
      if (errorCode(error) === "ENOENT" || isReadOnlyError(error)) return;
      throw error;
    }
    this.journals.push(journal);
    journal.refresh();
    this.add(journal.state.header?.parent, except);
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
