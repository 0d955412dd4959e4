import type { Nested } from "../../inspect/nested";
import { oneLine } from "../plain-text";

interface Parent<Task> {
  folder: string;
  nested: Nested<Task>[];
}

/** The tasks of nested commands, under one heading for each command's session. `linesOf` lays out a list of tasks. */
export function describeNested<Task>(parent: Parent<Task>, linesOf: (tasks: Task[]) => string[]): string[] {
  return worthShowing(parent).flatMap((nested) => [
    `${nestedHeading(nested, parent)}:`,
    ...(nested.error === null ? linesOf(nested.tasks) : [`  ${oneLine(nested.error)}`]),
  ]);
}

export function worthShowing<Task>({ nested }: Parent<Task>): Nested<Task>[] {
  return nested.filter(({ tasks, error }) => tasks.length > 0 || error !== null);
}

export function nestedHeading({ sessionId, folder, within }: Nested<unknown>, parent: { folder: string }): string {
  const session = folder === parent.folder ? "" : `, as session ${sessionId}`;
  return `Nested${within === null ? "" : ` in ${within}`}${session}`;
}
