import { OmaError } from "../../errors";
import type { Draft, DraftJob } from "./draft";

/** `.`, a relative or absolute path, or a Windows drive; but not the `//host` of a URL. */
const WORKSPACE = /:(\.\.?|(?:\.\.?[/\\]|\/(?!\/)|[A-Za-z]:[/\\](?!\/))[^:\n]*)$/;

export function readInlineTasks(words: string[]): DraftJob {
  return { drafts: words.map(parseInlineTask), settings: {}, placeOf: (index) => `inline task ${index + 1}` };
}

/** `AGENT:TASK[:WORKSPACE]`. */
export function parseInlineTask(word: string): Draft {
  const colon = word.indexOf(":");
  if (colon <= 0) throw new OmaError(`${JSON.stringify(word)} is not AGENT:TASK or AGENT:TASK:WORKSPACE`);
  const rest = word.slice(colon + 1);
  const match = WORKSPACE.exec(rest);
  return { agent: word.slice(0, colon), task: rest.slice(0, match?.index), workspace: match?.[1] };
}
