import {
  CORE_SCHEMA,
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
import { isMapping, type KeyPath } from "./content";
import { LIMITS, mebibytes } from "./limits";
import { canonical } from "./spelling";

/** Scalars stay text, so that `[echo, 1.10, no]` reaches a command as written; the schema says what is a number. */
const TEXT_ONLY = FAILSAFE_SCHEMA.withTags(mergeTag, nullCoreTag);

/** `typed` is for content that oma hands back, whose numbers and booleans must stay what they were. */
export type Scalars = "text" | "typed";

export function parseYaml(text: string, file: string, scalars: Scalars = "text"): unknown {
  if (hasTooManyParts(text)) throw new OmaError(`${file}: holds more than ${LIMITS.yamlValues} values or lines`);
  try {
    const documents = loadAll(text, {
      schema: scalars === "text" ? TEXT_ONLY : CORE_SCHEMA.withTags(mergeTag),
      maxDepth: LIMITS.yamlDepth,
      maxAliases: LIMITS.yamlAliases,
      maxTotalMergeKeys: LIMITS.yamlMergedKeys,
    }).filter((document) => document !== null && document !== "");
    if (documents.length > 1)
      throw new OmaError(`${file}: holds several YAML documents; remove the "---" between them`);
    refuseIfTooLarge(documents[0], file);
    return documents[0] ?? {};
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const place = error.mark ? `:${error.mark.line + 1}:${error.mark.column + 1}` : "";
    throw new OmaError(`${file}${place}: ${findPastingFault(text) ?? error.reason}`);
  }
}

/** A count of what opens a value: the parser would need seconds, and a gigabyte, to find the same. */
function hasTooManyParts(text: string): boolean {
  const opener = /[,[{]|[-?] |\r\n?|\n/g;
  let count = 0;
  while (count <= LIMITS.yamlValues && opener.test(text)) count++;
  return count > LIMITS.yamlValues;
}

/** What comes along from a web page or a chat, where the parser's own reason would not name it. */
function findPastingFault(text: string): string | undefined {
  if (text.trimStart().startsWith("```")) return "remove the ``` lines around it";
  if (/^\s*\/\//m.test(text)) return 'a comment starts with "#", not with "//"';
  return text.includes(":\u00a0") ? "a colon is followed by a no-break space; retype it" : undefined;
}

/** Aliases make a small file large, or endless. Once this has passed, any walk of the content is bounded. */
function refuseIfTooLarge(content: unknown, file: string): void {
  let [values, characters] = [0, 0];
  const refuse = (excess: string): never => {
    throw new OmaError(`${file}: holds ${excess}, once its aliases are written out`);
  };
  const visit = (value: unknown, depth: number): void => {
    if (++values > LIMITS.yamlValues) refuse(`more than ${LIMITS.yamlValues} values`);
    if (depth > LIMITS.yamlDepth) refuse(`more than ${LIMITS.yamlDepth} levels`);
    if (typeof value === "string") characters += value.length;
    if (characters > LIMITS.yamlCharacters) refuse(`more than ${mebibytes(LIMITS.yamlCharacters)} of text`);
    if (Array.isArray(value)) for (const item of value) visit(item, depth + 1);
    if (!isMapping(value)) return;
    for (const key of Object.keys(value)) {
      characters += key.length;
      visit(value[key], depth + 1);
    }
  };
  visit(content, 0);
}

/** The line on which `path` stands, or else the nearest of its parents. */
export function lineOf(text: string, path: KeyPath): number {
  const events = parseEvents(text, {});
  let node = 1; // past the document's own event
  let offset = 0;
  for (const step of path) {
    const children = childrenOf(events, node);
    const wanted = canonical(String(step));
    const isStep = (child: number, index: number): boolean => {
      const event = events[child];
      if (typeof step === "number") return index === step;
      const isKey = index % 2 === 0 && event?.type === EVENT_ID.SCALAR;
      return isKey && canonical(getScalarValue(text, event)) === wanted;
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
