// npm, pnpm, Yarn and Corepack install each command as a batch file that only hands its arguments on. Following its few
// lines here keeps cmd.exe, which would cut and expand a prompt, out of the way.
import { win32 } from "node:path";
import { readVariable, type Variables } from "../environment";
import type { Place } from "./search";

export interface Forwarding {
  /** The program, and the arguments that come before the caller's. */
  words: string[];
  /** What the shim sets. */
  variables: Variables;
}

/** npm's roundabout way to `SET dp0=%~dp0`. */
const NPM_PREAMBLE = "GOTO start\n:find_dp0\nSET dp0=%~dp0\nEXIT /b\n:start\nSETLOCAL\nCALL :find_dp0\n";
/** Ends the batch file, and with it its variables, before the program starts. Since npm 12 it also sets PATHEXT. */
const NPM_LEAVE = /^endLocal & goto #_undefined_# 2>NUL \|\| title %COMSPEC% & (set PATHEXT=%PATHEXT:;\.JS;=;% & )?/i;
/** The last keeps `node` from meaning node.js, which the search here never does. */
const NO_EFFECT = /^(|echo off|setlocal|::.*|rem .*|set PATHEXT=%PATHEXT:;\.JS;=;%)$/i;
const CONDITION = /^if (not )?(?:exist "([^"]+)"|defined (\w+)) \($/i;
const ASSIGNMENT = /^set (?:"(\w+)=([^"]*)"|(\w+)=([^"&|<>^()]*))$/i;
/** Quoted words, and bare ones that mean nothing to cmd.exe, followed by all the caller's arguments. */
const FORWARD = /^((?:(?:"[^"]*"|[\w=:./\\-]+) +)+)%\*$/;
const REFERENCE = /%~dp0|%(\w+)%/gi;

/** Nothing unless every line that would run is understood, and the last of them forwards the arguments. */
export function readShim(path: string, place: Place): Forwarding | undefined {
  const text = place.files.read(path).replaceAll("\r\n", "\n").replace(NPM_PREAMBLE, "SET dp0=%~dp0\n");
  const variables: Record<string, string | undefined> = {};
  const lookUp = (name: string): string => readVariable({ ...place.variables, ...variables }, name, "win32") ?? "";
  const expand = (word: string): string =>
    word.replace(REFERENCE, (_, name?: string) => (name ? lookUp(name) : win32.join(win32.dirname(path), "\\")));

  let forwarding: Forwarding | undefined;
  let branch: "taken" | "skipped" | undefined;
  for (const line of text.split("\n").map((one) => one.trim().replace(/^@/, ""))) {
    if (NO_EFFECT.test(line)) continue;
    if (branch && /^\)( else \()?$/i.test(line)) {
      const other = branch === "taken" ? "skipped" : "taken";
      branch = line === ")" ? undefined : other;
      continue;
    }
    const call = line.replace(NPM_LEAVE, "");
    const condition = branch ? null : CONDITION.exec(line);
    const assignment = ASSIGNMENT.exec(line);
    const forwarded = FORWARD.exec(call)?.[1];
    const understood = condition?.[0] ?? assignment?.[0] ?? forwarded;
    if (!understood || understood.replace(REFERENCE, "").includes("%")) return undefined;
    if (branch === "skipped") continue;
    if (forwarding) return undefined;

    if (condition) {
      const [, not, file, name = ""] = condition;
      const holds = file ? place.files.isFile(win32.resolve(place.cwd, expand(file))) : lookUp(name) !== "";
      branch = holds === !not ? "taken" : "skipped";
    } else if (assignment) {
      const [name = "", value = ""] = assignment.slice(assignment[1] ? 1 : 3);
      variables[name] = expand(value) || undefined;
    } else {
      const words = (forwarded?.match(/"[^"]*"|\S+/g) ?? []).map((word) => expand(word.replaceAll('"', "")));
      forwarding = { words, variables: call === line ? variables : {} };
    }
  }
  return forwarding;
}
