import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { CallSite } from "../../config/call-site";
import { storeOf } from "../../journal/store/locations";
import type { SessionView } from "../../session/view";
import { type SurveyedSession, worktreesOf } from "./survey";

/** What the sessions that stay need of the others. */
export class Ties {
  /** Worktrees and parent sessions, by path, each with a session that stays and needs it. */
  readonly #neededBy = new Map<string, string>();
  readonly #deleted = new Set<string>();

  constructor(readonly site: CallSite) {}

  noteKept({ folder, worktrees, parent }: Pick<SurveyedSession, "folder" | "worktrees" | "parent">): void {
    for (const path of parent === undefined ? worktrees : [parent, ...worktrees]) {
      this.#neededBy.set(path, basename(folder));
    }
  }

  noteDeleted({ folder }: SurveyedSession): void {
    this.#deleted.add(folder);
  }

  isNeeded(path: string): boolean {
    return this.#neededBy.has(path);
  }

  reasonToKeep({ folder, state }: SessionView): string | undefined {
    const { movedTo } = state;
    // Its continuation has its worktrees, and points to its answers.
    const places = movedTo === undefined ? [] : [storeOf(this.site), dirname(folder)].map((at) => join(at, movedTo));
    if (places.some((place) => existsSync(place) && !this.#deleted.has(place))) {
      return `it was continued as ${movedTo}, which is kept`;
    }
    const child = this.#neededBy.get(folder);
    if (child) return `it encloses ${child}, which is kept`;
    const sharer = worktreesOf(state).flatMap(({ path }) => this.#neededBy.get(path) ?? [])[0];
    return sharer && `it shares a worktree with ${sharer}, which is kept`;
  }
}
