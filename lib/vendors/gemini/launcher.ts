import { join } from "node:path";
import type { Permissions } from "../../config/permissions";
import { OmaError } from "../../errors";
import { PACKAGE_ROOT } from "../../package-root";
import { checkedConversation, option, UUID, withoutProvider } from "../arguments";
import type { Launcher } from "../launcher";

const PROVIDERS = ["google"];

const MODES: Record<Permissions, string> = { "read-only": "default", workspace: "auto_edit", full: "yolo" };

export const geminiLauncher: Launcher = {
  name: "gemini",
  program: "gemini",
  providers: PROVIDERS,
  installHint: "npm install -g @google/gemini-cli",
  permissions: ["read-only", "workspace", "full"],
  allowHint: "allow them under tools.allowed in ~/.gemini/settings.json, or use --permissions full",
  launch: ({ permissions, model, conversation }) => ({
    argv: [
      "gemini",
      "--output-format=stream-json",
      // Without a terminal it cannot ask whether to trust the folder, and refuses to start.
      "--skip-trust",
      `--approval-mode=${MODES[permissions]}`,
      ...option("--admin-policy", policyFile(permissions)),
      ...option("--model", withoutProvider(model, PROVIDERS)),
      ...option("--resume", checkedConversation(conversation, UUID)),
    ],
  }),
};

/** An approval mode alone does not hold: each file says why. */
function policyFile(permissions: Permissions): string | undefined {
  if (permissions === "full") return undefined;
  const path = join(PACKAGE_ROOT, "policies", `gemini-${permissions}.toml`);
  if (!path.includes(",")) return path;
  throw new OmaError(`Gemini CLI would split ${path} at its comma and run without it: install oma in another folder`);
}
