import type { Permissions } from "../../config/permissions";
import { checkedConversation, option, UUID, withoutProvider } from "../arguments";
import type { Launcher } from "../launcher";

const PROVIDERS = ["qwen", "alibaba"];

const WRITING_TOOLS = [
  "run_shell_command",
  "monitor",
  "edit",
  "write_file",
  "notebook_edit",
  "enter_worktree",
  "agent",
  "mcp__*",
];

const TIERS: Record<Permissions, string[]> = {
  // No mode overrides an allow rule in the user's settings, but an excluded tool does.
  "read-only": ["--approval-mode=default", `--exclude-tools=${WRITING_TOOLS.join(",")}`],
  workspace: ["--approval-mode=auto-edit"],
  full: ["--approval-mode=yolo"],
};

export const qwenLauncher: Launcher = {
  name: "qwen",
  program: "qwen",
  providers: PROVIDERS,
  installHint: "npm install -g @qwen-code/qwen-code (with Node 22 or later)",
  permissions: ["read-only", "workspace", "full"],
  allowHint: "allow them under permissions.allow in ~/.qwen/settings.json, or use --permissions full",
  launch: ({ permissions, model, conversation }) => ({
    argv: [
      "qwen",
      "--output-format=stream-json",
      ...TIERS[permissions],
      ...option("--model", withoutProvider(model, PROVIDERS)),
      ...option("--resume", checkedConversation(conversation, UUID)),
    ],
  }),
};
