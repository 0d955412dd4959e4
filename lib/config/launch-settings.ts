// What the config's `agents` and `vendors` say about how an agent is started. Other tools have keys there too.
import * as v from "valibot";
import { entriesOf, isMapping, type KeyPath } from "./content";
import { canonical, nearest } from "./spelling";
import type { UserFile } from "./user-file";
import { validate } from "./validate";
import { argv, key, text } from "./values";

/** Another tool's key of this kind would change what the agent does, so a user may count on it. */
const BEHAVIOUR = /vendor|cli|provider|model|effort|think|reason|permi|sandbox|approv|flag|tool|env|command|readonly/;

export const agentEntries = {
  args: key(v.union([argv], "expected a list of arguments"), "More arguments for the vendor's CLI."),
  allow: key(v.union([text, v.array(text)], "expected commands"), "Shell commands that the agent may run."),
  network: key(v.boolean(), "Opens the network in the vendor's sandbox."),
};

export interface AgentSettings extends v.InferOutput<v.ObjectSchema<typeof agentEntries, undefined>> {
  /** The config file that gave `args`. */
  argsFile?: string;
}

export interface LaunchSettings {
  agents: Map<string, AgentSettings>;
  /** The config file that gave each vendor's `command`. */
  commandFiles: Map<string, string>;
  /** The keys that oma passes over, by the entry that holds them, as in `agents.backend`. */
  ignoredKeys: Map<string, string[]>;
}

export function overlayLaunchSettings(base: LaunchSettings | undefined, file: UserFile): LaunchSettings {
  const settings = structuredClone(base) ?? { agents: new Map(), commandFiles: new Map(), ignoredKeys: new Map() };
  const sections = new Map(entriesOf(file.content).map(([name, section]) => [canonical(name), entriesOf(section)]));
  const noteIgnored = (entry: string, keys: string[]): unknown =>
    settings.ignoredKeys.set(entry, [...(settings.ignoredKeys.get(entry) ?? []), ...keys]);

  for (const [name, entry] of sections.get("agents") ?? []) {
    const fail = (keys: KeyPath, cause: string): never => file.fail(["agents", name, ...keys], cause);
    const own = isMapping(entry) ? validate(entry, v.object(agentEntries), fail) : {};
    settings.agents.set(name, { ...settings.agents.get(name), ...own, ...(own.args && { argsFile: file.path }) });
    noteIgnored(`agents.${name}`, ignoredIn(entry, ["model", ...Object.keys(agentEntries)]));
  }
  for (const [name, entry] of sections.get("vendors") ?? []) {
    const command = entriesOf(entry).find(([written]) => canonical(written) === "command")?.[1];
    if (Array.isArray(command)) settings.commandFiles.set(name, file.path);
    // oh-my-agent writes a command as text, which mostly names the program that oma starts anyway.
    noteIgnored(`vendors.${name}`, ignoredIn(entry, Array.isArray(command) || command === name ? ["command"] : []));
  }
  return settings;
}

function ignoredIn(entry: unknown, followed: string[]): string[] {
  const matters = (name: string): boolean =>
    BEHAVIOUR.test(name) || nearest(name, Object.keys(agentEntries)) !== undefined;
  return entriesOf(entry)
    .map(([name]) => name)
    .filter((name) => !followed.includes(canonical(name)) && matters(canonical(name)));
}
