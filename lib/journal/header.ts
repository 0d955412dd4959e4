import { basename } from "node:path";
import type { CallSite } from "../config/call-site";
import type { EventOf } from "./events";
import { FORMAT_VERSION } from "./events";
import { randomId } from "./names";

/** A journal's first record, without a budget. */
export function newHeader(folder: string, { cwd, project: { root = cwd } }: CallSite, at: number): EventOf<"session"> {
  return { type: "session", at, version: FORMAT_VERSION, id: basename(folder), uid: randomId(), root };
}
