// The JSON settings of Claude Code and Qwen Code. oma adds to a copy, and never writes to the user's files.
import { existsSync } from "node:fs";
import stripJsonComments from "strip-json-comments";
import { entriesOf, isMapping } from "../config/content";
import { readTextFile } from "../config/text-file";
import { OmaError } from "../errors";
import { type Fields, parseObject } from "./json-lines";

/** Empty if there is no such file. */
export function readSettings(path: string): Fields {
  return existsSync(path) ? parseSettings(readTextFile(path), path) : {};
}

export function parseSettings(text: string, source: string): Fields {
  const settings = parseObject(stripJsonComments(text, { trailingCommas: true }).trim() || "{}");
  if (settings) return settings;
  throw new OmaError(`${source} must hold a JSON object, so that oma can add its own settings to it`);
}

/** As the CLIs merge their own layers: lists are joined, and otherwise `top` wins. */
export function mergeSettings(base: Fields, top: Fields): Fields {
  const merged = entriesOf(top).map(([key, value]) => {
    const below = base[key];
    if (Array.isArray(below) && Array.isArray(value)) return [key, [...below, ...value]];
    return [key, isMapping(below) && isMapping(value) ? mergeSettings(below, value) : (value ?? below)];
  });
  return { ...base, ...Object.fromEntries(merged) };
}
