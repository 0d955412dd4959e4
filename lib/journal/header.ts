import { basename } from "node:path";
import type { Project } from "../config/project";
import { FORMAT_VERSION } from "./journal-file";
import { randomId } from "./names";
import type { RecordOf } from "./records";

/** A journal's first record, without a budget. */
export function newHeader(folder: string, { root = process.cwd() }: Project, at: number): RecordOf<"session"> {
  return { type: "session", at, version: FORMAT_VERSION, id: basename(folder), uid: randomId(), root };
}
