// Which commands to run on merged work.
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import type { TaskRecord } from "../../journal/state";
import type { TaskSpec } from "../../journal/task-spec";
import type { Command } from "../../process/command";
import { describeCommand } from "../../process/program";
import { type LandOrder, verifyOf } from "./order";

/** A setup or a check, with the task whose variables and limits it gets. */
export interface TrialCommand {
  command: Command;
  /** Within the repository. */
  folder: string;
  spec: TaskSpec;
  /** Equal for commands that would do the same. */
  key: string;
}

/** Each distinct check once, in the order of the tasks. */
export function checksFor(order: LandOrder, tasks: TaskRecord[], repository: string): TrialCommand[] {
  const env = sharedVariables(tasks);
  const checksOf = (task: TaskRecord): TrialCommand[] => {
    const [{ spec }, verify] = [task, verifyOf(order, task)];
    if (verify === undefined) {
      const workspace = folderWithin(repository, spec.workspace);
      return (spec.checks ?? []).map(({ command, cwd = "" }) => ofTask(spec, command, join(workspace, cwd)));
    }
    // A task's limits were chosen for its own check, which may be a far smaller one.
    const unlimited = { id: spec.id, workspace: spec.workspace, env };
    const folder = folderWithin(repository, order.verifyFolder);
    return [{ command: verify, folder, spec: unlimited, key: JSON.stringify(verify) }];
  };
  return distinct(tasks.flatMap(checksOf));
}

/** A remote task's setup runs on its runner, with each of its checks. */
export function setupsFor(tasks: TaskRecord[], repository: string): TrialCommand[] {
  const setupOf = ({ spec }: TaskRecord): TrialCommand[] =>
    spec.setup === undefined || spec.runner !== undefined
      ? []
      : [ofTask(spec, spec.setup, folderWithin(repository, spec.workspace))];
  return distinct(tasks.flatMap(setupOf));
}

/** The root, for a folder that lies outside the repository. */
export function folderWithin(repository: string, folder: string): string {
  const path = relative(repository, existsSync(folder) ? realpathSync.native(folder) : folder);
  return path.split(sep)[0] === ".." || isAbsolute(path) ? "" : path;
}

/** The same words do something else in another folder, with other variables, or if they name their task. */
function ofTask(spec: TaskSpec, command: Command, folder: string): TrialCommand {
  const task = describeCommand(command).includes("OMA_TASK_ID") ? spec.id : undefined;
  return {
    command,
    folder,
    spec,
    key: JSON.stringify([command, folder, Object.entries(spec.env ?? {}).sort(), task, spec.runner]),
  };
}

function sharedVariables(tasks: TaskRecord[]): Record<string, string> {
  const isShared = ([name, value]: [string, string]): boolean => tasks.every(({ spec }) => spec.env?.[name] === value);
  return Object.fromEntries(Object.entries(tasks[0]?.spec.env ?? {}).filter(isShared));
}

function distinct(commands: TrialCommand[]): TrialCommand[] {
  const firsts = new Map<string, TrialCommand>();
  for (const command of commands) if (!firsts.has(command.key)) firsts.set(command.key, command);
  return [...firsts.values()];
}
