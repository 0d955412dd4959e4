// opencode has no flag for a permission tier, and allows everything by default. The last rule that matches wins,
// in this order: its defaults, the `tools` setting, the `permission` setting, the agent's own rules.
import { OmaError } from "../../errors";
import { asFields, type Fields, parseObject } from "../json-lines";
import type { AgentRequest } from "../launcher";

const INLINE_CONFIG = "OPENCODE_CONFIG_CONTENT";
const READ_ONLY_AGENT = "oma-read-only";

/** A subagent would have rules of its own, and MCP tools are named `server_tool`. */
const READ_ONLY_RULES = { bash: "deny", edit: "deny", task: "deny", "*_*": "deny" };

export function opencodeTier({ permissions, env }: AgentRequest): { flags: string[]; env: Record<string, string> } {
  if (permissions === "full") return { flags: ["--auto"], env: {} };
  const config = inlineConfig(env[INLINE_CONFIG]);
  if (permissions === "workspace") {
    const tools = { bash: false, ...asFields(config.tools) };
    return { flags: [], env: { [INLINE_CONFIG]: JSON.stringify({ ...config, tools }) } };
  }
  const agent = { ...asFields(config.agent), [READ_ONLY_AGENT]: { mode: "primary", permission: READ_ONLY_RULES } };
  return { flags: [`--agent=${READ_ONLY_AGENT}`], env: { [INLINE_CONFIG]: JSON.stringify({ ...config, agent }) } };
}

function inlineConfig(text: string | undefined): Fields {
  const config = parseObject(text?.trim() || "{}");
  if (config) return config;
  throw new OmaError(`${INLINE_CONFIG} must be a JSON object without comments, so that oma can add permissions to it`);
}
