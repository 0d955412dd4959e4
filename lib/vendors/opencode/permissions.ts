// opencode has no flag for a permission tier, and allows everything by default. The last rule that matches wins,
// in this order: its defaults, the `tools` setting, the `permission` setting, the agent's own rules.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readTextFile } from "../../config/text-file";
import { OmaError } from "../../errors";
import type { Fields } from "../json-lines";
import type { AgentRequest } from "../launcher";
import { projectFolders } from "../repository";
import { mergeSettings } from "../settings";

const READ_ONLY_AGENT = "oma-read-only";

/** A subagent would have rules of its own, and MCP tools are named `server_tool`. */
const READ_ONLY_RULES = { bash: "deny", edit: "deny", task: "deny", "*_*": "deny" };

/** Matches the tool `bash`. Under that very key, oma's rules would replace the user's, and not add to them. */
const BESIDE_BASH = "bas?";

const PLUGIN_FOLDERS = [".opencode/plugin", ".opencode/plugins"];
const CONFIG_FILES = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];

interface Tier {
  flags: string[];
  config: Fields;
  env?: Record<string, string>;
}

/** `own` is the user's inline config, which the tier's config takes in. */
export function opencodeTier({ permissions, allowed = [], cwd }: AgentRequest, own: Fields): Tier {
  switch (permissions) {
    case "read-only": {
      refuseProjectPlugins(cwd);
      const agent = { [READ_ONLY_AGENT]: { mode: "primary", permission: READ_ONLY_RULES } };
      const env = { OPENCODE_DISABLE_PROJECT_CONFIG: "1" };
      return { flags: [`--agent=${READ_ONLY_AGENT}`], config: mergeSettings(own, { agent }), env };
    }
    case "workspace": {
      const rules = Object.fromEntries(allowed.map((command) => [`${command} *`, "allow"]));
      const config = mergeSettings({ tools: { bash: false } }, own);
      const added = allowed.length > 0 ? { permission: { [BESIDE_BASH]: rules } } : {};
      return { flags: [], config: mergeSettings(config, added) };
    }
    case "full":
      return { flags: ["--auto"], config: own };
  }
}

/** opencode imports a project's plugins even when it is told to leave out the project's config. */
function refuseProjectPlugins(cwd: string): void {
  const existing = (names: string[]): string[] =>
    projectFolders(cwd)
      .flatMap((folder) => names.map((name) => join(folder, name)))
      .filter(existsSync);
  // JSON can spell any key with escapes.
  const configs = existing(CONFIG_FILES).filter((path) => /"plugins?"|\\u00[67]/.test(readTextFile(path)));
  const [source] = [...existing(PLUGIN_FOLDERS), ...configs];
  if (source)
    throw new OmaError(`opencode would run the plugins in ${source}, even under read-only; use another vendor`);
}
