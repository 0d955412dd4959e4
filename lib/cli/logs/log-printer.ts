import { resolve } from "node:path";
import type { SessionState } from "../../journal/state";
import type { TreeRecord } from "../../journal/trees";
import { sizeOf } from "../../session/logs";
import { drained, isBroken, STDOUT } from "../output";
import type { LogFormat, LogLayout } from "./formats";
import { StepLog } from "./step-log";

export interface Selection {
  folder: string;
  /** Without one, all tasks and the project's setup. */
  task?: string;
  follow: boolean;
}

/** Prints a session's steps in order, each as far as it has got, and later whatever they have gained. */
export class LogPrinter {
  /** Steps that have a log. */
  count = 0;
  readonly #seen = new Set<string>();
  readonly #unfinished = new Map<string, StepLog>();
  /** A task's git commands all write to one file. */
  readonly #gitLogs = new Map<string | undefined, StepLog>();
  #hasStream = false;

  constructor(
    readonly selection: Selection,
    readonly format: LogFormat,
  ) {}

  async catchUp(state: SessionState, { isLast }: { isLast: boolean }): Promise<void> {
    const { task, follow } = this.selection;
    const added = this.#addNewSteps(state);
    const hasOneTask = task !== undefined || state.tasks.size <= 1;
    const layout: LogLayout = {
      isBare: hasOneTask && this.count <= 1 && !this.#hasStream,
      isInterleaved: follow && !hasOneTask,
    };
    for (const [id, log] of this.#unfinished) {
      const tree = state.trees.get(id);
      if (!tree) continue;
      const isOver = isLast || tree.end !== undefined;
      if (added.has(id)) this.format.begin(tree, layout);
      for (const _ of this.format.print(tree, log, { isOver }, layout)) {
        await drained();
        if (isBroken(STDOUT)) return;
      }
      if (!isOver) continue;
      this.format.end(tree, layout);
      this.#unfinished.delete(id);
    }
  }

  #addNewSteps(state: SessionState): Set<string> {
    const added = new Set<string>();
    if (state.trees.size === this.#seen.size) return added;
    const { folder, task } = this.selection;
    for (const { start } of inReadingOrder(state)) {
      if (this.#seen.has(start.tree)) continue;
      this.#seen.add(start.tree);
      if (start.log === undefined || (task !== undefined && start.task !== task)) continue;
      const isGit = start.step === "git";
      const log = (isGit && this.#gitLogs.get(start.task)) || new StepLog(folder, start);
      if (isGit) this.#gitLogs.set(start.task, log);
      if (!isGit || sizeOf(resolve(folder, start.log)) > 0) this.count++;
      this.#hasStream ||= !log.isPlain;
      this.#unfinished.set(start.tree, log);
      added.add(start.tree);
    }
    return added;
  }
}

function inReadingOrder({ trees, tasks }: SessionState): TreeRecord[] {
  const ofProject = [...trees.values()].filter(({ start }) => !tasks.has(start.task ?? ""));
  return ofProject.concat([...tasks.values()].flatMap((task) => task.trees));
}
