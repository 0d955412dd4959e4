// What Claude Code will read besides oma's own settings.
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { readTextFile } from "../../config/text-file";
import { asFields, type Fields } from "../json-lines";
import { type AgentRequest, usersWords } from "../launcher";
import { projectFolders } from "../repository";
import { parseSettings, readSettings } from "../settings";

type ClaudeCall = Pick<AgentRequest, "cwd" | "env" | "command" | "args">;

const MANAGED = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";

export interface UserSettings {
  /** The `sandbox` setting of each source. */
  sandboxes: Fields[];
  /** The allow rules that Claude Code follows, such as `Bash(npm install *)`. */
  allowRules: string[];
}

export function readUserSettings(call: ClaudeCall): UserSettings {
  const { cwd, env } = call;
  const home = env.HOME ?? homedir();
  const shared = readOrSkip(join(cwd, ".claude", "settings.json"));
  const own = [
    ...managedFiles(),
    join(env.CLAUDE_CONFIG_DIR ?? join(home, ".claude"), "settings.json"),
    ...projectFolders(cwd).map((folder) => join(folder, ".claude", "settings.local.json")),
  ].map(readOrSkip);
  own.push(settingsFromFlag(call) ?? {});
  const followed = shared.permissions && isTrusted(cwd, env.CLAUDE_CONFIG_DIR ?? home) ? [...own, shared] : own;
  const rules = followed.flatMap(({ permissions }) => asFields(permissions).allow ?? []).map(String);
  return {
    sandboxes: [...own, shared].map(({ sandbox }) => asFields(sandbox)),
    allowRules: [...rules, ...rulesFromFlag(call)],
  };
}

/** The user's own `--settings`, which is JSON or the path of a file. */
export function settingsFromFlag(call: ClaudeCall): Fields | undefined {
  const value = valuesOfFlag(call, /^--settings$/).at(-1)?.[0];
  if (value === undefined) return undefined;
  if (value.trimStart().startsWith("{")) return parseSettings(value, "--settings");
  return parseSettings(readTextFile(resolve(call.cwd, value)), value);
}

function rulesFromFlag(call: ClaudeCall): string[] {
  const lists = valuesOfFlag(call, /^--allowed(Tools|-tools)$/).flat();
  return lists.flatMap((list) => list.match(/[\w-]+(?:\([^)]*\))?/g) ?? []);
}

/** For each use of the flag, the words from there to the next flag. */
function valuesOfFlag(call: ClaudeCall, flag: RegExp): string[][] {
  const uses: string[][] = [];
  for (const word of usersWords(call)) {
    if (word.startsWith("-")) uses.push(word.split(/=(.*)/s, 2));
    else uses.at(-1)?.push(word);
  }
  return uses.filter(([name = ""]) => flag.test(name)).map(([, ...values]) => values);
}

function managedFiles(): string[] {
  const dropIns = join(MANAGED, "managed-settings.d");
  const names = existsSync(dropIns) ? readdirSync(dropIns).filter((name) => name.endsWith(".json")) : [];
  return [join(MANAGED, "managed-settings.json"), ...names.map((name) => join(dropIns, name))];
}

/** Claude Code ignores a project's allow rules until the user has trusted its folder. */
function isTrusted(cwd: string, configFolder: string): boolean {
  const projects = asFields(readOrSkip(join(configFolder, ".claude.json")).projects);
  return projectFolders(cwd).some((folder) => asFields(projects[folder]).hasTrustDialogAccepted === true);
}

/** Without a terminal, Claude Code too passes over a file that it cannot read. */
function readOrSkip(path: string): Fields {
  try {
    return existsSync(path) ? readSettings(path) : {};
  } catch {
    return {};
  }
}
