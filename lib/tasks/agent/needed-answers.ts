import { resolve } from "node:path";
import type { TaskSpec } from "../../journal/task-spec";
import { readHead, sizeOf } from "../../session/logs";
import type { Session } from "../../session/session";

/** For all the answers together, which share it equally. */
const TOTAL_BYTES = 32 * 1024;
const MAX_ANSWERS = 32;

/** Paragraphs for a briefing, with the final answers of the tasks that this one needs. */
export function describeNeededAnswers({ state, folder }: Session, { needs = [] }: TaskSpec): string[] {
  const answers = needs.flatMap((id) => {
    const name = state.tasks.get(id)?.finish?.answer;
    return name === undefined ? [] : [{ id, path: resolve(folder, name) }];
  });
  const shown = answers.slice(0, MAX_ANSWERS).filter(({ path }) => sizeOf(path) > 0);
  const bytes = Math.floor(TOTAL_BYTES / shown.length);
  const paragraphs = shown.map(({ id, path }) => {
    const extent = sizeOf(path) > bytes ? `the start of its answer, which is whole in ${path}` : "its answer";
    const text = readHead(path, bytes).replaceAll("\0", "").trimEnd().replace(/^/gm, "> ");
    return `This task follows the task "${id}". Here is ${extent}:\n${text}`;
  });
  const omitted = answers.length - MAX_ANSWERS;
  return omitted > 0 ? [...paragraphs, `The answers of ${omitted} more tasks are left out.`] : paragraphs;
}
