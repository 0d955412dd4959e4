import { Project } from "../e2e/project";

export const LINK = ".agents/state/executions";
export const STORE = ".git/oma/executions";
const DEADLINE = "2100-01-01T00:00:00.000Z";

export function repository(config = {}) {
  const box = new Project(config);
  box.initGit();
  return box;
}

/** Opens session `s` with a deadline that no later command is given. */
export function openWithDeadline(box, cwd = ".") {
  return box.oma(["run", "--session-id", "s", "--deadline", DEADLINE, "true"], { cwd });
}

/** Whether a command in this folder is bound by that deadline. */
export async function joins(box, cwd = ".") {
  const script = 'echo "[$OMA_EXECUTION_DEADLINE]"';
  const { stdout, stderr } = await box.oma(["run", "--session-id", "s", "sh", "-c", script], { cwd });
  if (stdout === "") throw new Error(stderr);
  return stdout === `[${DEADLINE}]\n`;
}
