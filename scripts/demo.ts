// `npm start`: runs examples/demo in a temporary folder, then checks what oma says against what the OS says.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EXIT, errorCode } from "../lib/errors";
import { PACKAGE_ROOT } from "../lib/package-root";

const BUDGET_SECONDS = 9;
const COMMAND = ["agent", "parallel", "tasks.yaml", "--session-id", "demo", "--timeout-seconds", `${BUDGET_SECONDS}`];

const INTRODUCTION = `Three tasks share one deadline of ${BUDGET_SECONDS} seconds. The agent is a stand-in, a small script with no model and
no API key (examples/demo). One task passes, one keeps failing its check, and one leaves a daemon that is in
a session of its own, has no parent and no environment, and ignores TERM.

$ oma ${COMMAND.join(" ")}`;

function demonstrate(project: string): boolean {
  cpSync(join(PACKAGE_ROOT, "examples/demo"), project, { recursive: true });
  cpSync(join(project, "oma-config.yaml"), join(project, ".agents/oma-config.yaml"));
  console.log(INTRODUCTION);
  const oma = join(PACKAGE_ROOT, "bin/oma.js");
  const { status } = spawnSync(process.execPath, [oma, ...COMMAND], { cwd: project, stdio: "inherit" });

  const started = processesStartedIn(project);
  const daemon = started.find(({ role }) => role === "daemon");
  const left = started.filter(({ pid }) => isRunning(pid));
  const findings: [boolean, string][] = [
    [status === EXIT.timeout, `oma exited with ${status}; ${EXIT.timeout} means that the deadline passed`],
    [daemon !== undefined, daemon ? `the daemon ran, as PID ${daemon.pid}` : "the daemon never started"],
    [left.length === 0, `of the stand-in's ${started.length} processes, the OS says that ${left.length} are running`],
  ];
  console.log();
  for (const [holds, finding] of findings) console.log(`${holds ? "ok    " : "FAILED"} ${finding}`);
  return findings.every(([holds]) => holds);
}

/** Each process of the stand-in signs this file itself. */
function processesStartedIn(project: string): { pid: number; role?: string }[] {
  const file = join(project, "processes.txt");
  const lines = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
  return lines.map((line) => line.split(" ")).map(([pid, role]) => ({ pid: Number(pid), role }));
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== "ESRCH";
  }
}

// Ctrl-C reaches oma too; this process stays to tidy up.
process.on("SIGINT", () => {});
const project = mkdtempSync(join(tmpdir(), "oma-demo-"));
try {
  process.exitCode = demonstrate(project) ? EXIT.ok : EXIT.failed;
} finally {
  rmSync(project, { recursive: true, force: true });
}
console.log("\nThe demo has removed its folder. For real agents, start from examples/tasks.yaml.");
