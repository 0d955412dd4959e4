// Each system's own way to hold off idle sleep. Every one of them ends by itself when oma is killed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Variables } from "./environment";
import { ownChildren } from "./own-children";
import { atMost } from "./wait";
import { windowsAddon } from "./windows/addon";

export type Release = () => Promise<void>;

/** How long a helper may take to exit once its input has ended. */
const EXIT_PATIENCE_MS = 500;

const REASON = "Supervised work is running";

/** Each helper holds the request for as long as its command runs, and `cat` runs until oma's pipe to it closes. */
const HELPERS = {
  macos: ["/usr/bin/caffeinate", "-i", "/bin/cat"],
  // GNOME has its own idle timer, which logind does not govern.
  gnome: ["gnome-session-inhibit", "--app-id", "oma", "--reason", REASON, "--inhibit", "suspend", "cat"],
  // Not --what=sleep, which would also refuse a user who asks for sleep, and which needs a password over SSH.
  logind: ["systemd-inhibit", "--what=idle", "--who=oma", `--why=${REASON}`, "cat"],
} as const;

export async function requestAwake(variables: Variables): Promise<Release> {
  if (process.platform !== "win32") return startHelper(variables);
  windowsAddon().keepAwake(true);
  return async () => windowsAddon().keepAwake(false);
}

function chooseHelper({ XDG_CURRENT_DESKTOP: desktops = "" }: Variables): keyof typeof HELPERS {
  if (process.platform === "darwin") return "macos";
  return desktops.split(":").includes("GNOME") ? "gnome" : "logind";
}

async function startHelper(env: Variables): Promise<Release> {
  const [program, ...args] = HELPERS[chooseHelper(env)];
  // In a session of its own, the helper gets none of the terminal's signals and cannot ask for a password.
  const helper = spawn(program, args, { env, cwd: "/", detached: true, stdio: ["pipe", "ignore", "ignore"] });
  const { pid } = helper;
  if (pid === undefined) throw (await once(helper, "error"))[0];
  ownChildren.add(pid);
  const exited = once(helper, "exit").then(() => ownChildren.delete(pid));

  return async () => {
    helper.stdin.destroy();
    await atMost(EXIT_PATIENCE_MS, exited);
    // Until the helper has been reaped, its PID cannot name a stranger's process group.
    if (ownChildren.has(pid)) process.kill(-pid, "SIGKILL");
    await atMost(EXIT_PATIENCE_MS, exited);
  };
}
