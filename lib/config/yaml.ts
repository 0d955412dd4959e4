import {
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  loadAll,
  mergeTag,
  nullCoreTag,
  parseEvents,
  YAMLException,
} from "js-yaml";
import { OmaError } from "../errors";
import { LIMITS } from "./limits";
import { canonical } from "./spelling";

export type KeyPath = readonly (string | number)[];

/** Scalars stay text, so that `[echo, 1.10, no]` reaches a command as written; the schema says what is a number. */
const TEXT_ONLY = FAILSAFE_SCHEMA.withTags(mergeTag, nullCoreTag);

export function parseYaml(text: string, file: string): unknown {
  try {
    const documents = loadAll(text, {
      schema: TEXT_ONLY,
      maxDepth: LIMITS.yamlDepth,
      maxAliases: LIMITS.yamlAliases,
      maxTotalMergeKeys: LIMITS.yamlMergedKeys,
    }).filter((document) => document !== null && document !== "");
    if (documents.length > 1)
      throw new OmaError(`${file}: holds several YAML documents; remove the "---" between them`);
    return documents[0] ?? {};
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const place = error.mark ? `:${error.mark.line + 1}:${error.mark.column + 1}` : "";
    throw new OmaError(`${file}${place}: ${error.reason}`);
  }
}

/** The line on which `path` stands, or else the nearest of its parents. */
export function lineOf(text: string, path: KeyPath): number {
  const events = parseEvents(text, {});
  let node = 1; // past the document's own event
  let offset = 0;
  for (const step of path) {
    const children = childrenOf(events, node);
    const isStep = (child: number, index: number): boolean => {
      const event = events[child];
      if (typeof step === "number") return index === step;
      const isKey = index % 2 === 0 && event?.type === EVENT_ID.SCALAR;
      return isKey && canonical(getScalarValue(text, event)) === canonical(step);
    };
    const found = children.find(isStep);
    if (found === undefined) break;
    offset = Math.max(offset, startOf(events[found]));
    node = typeof step === "number" ? found : found + 1;
  }
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

function opensCollection(event: Event | undefined): boolean {
  return event?.type === EVENT_ID.MAPPING || event?.type === EVENT_ID.SEQUENCE;
}

function childrenOf(events: Event[], parent: number): number[] {
  const children: number[] = [];
  let depth = opensCollection(events[parent]) ? 1 : 0;
  for (let index = parent + 1; depth > 0 && index < events.length; index++) {
    if (events[index]?.type === EVENT_ID.POP) depth--;
    else if (depth === 1) children.push(index);
    if (opensCollection(events[index])) depth++;
  }
  return children;
}

function startOf(event: Event | undefined): number {
  if (event?.type === EVENT_ID.SCALAR) return event.valueStart;
  if (event?.type === EVENT_ID.ALIAS) return event.anchorStart;
  return event && "start" in event ? event.start : 0;
}
