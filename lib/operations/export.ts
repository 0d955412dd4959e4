// Copies what a session produced into a folder that stands on its own, such as a CI job's artifact.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import type { CallSite } from "../config/call-site";
import { EXIT, errorMessage, OmaError } from "../errors";
import { type SessionReport, sessionReport, withSubtasks } from "../inspect/report";
import type { TaskStatus } from "../inspect/status";
import { describeCopy, provenanceOf } from "../journal/store/deed";
import { findSessionFolder, LOGS } from "../journal/store/locations";
import { viewSession } from "../session/view";
import { diffWork } from "../tasks/git/diff";
import { ExportFolder } from "./export-folder";

/** Also shows that a folder holds an export, and of which session. */
const MANIFEST = "report.json";
const ANSWERS = "answers";
const PATCHES = "patches";
const NESTED = "nested";

export interface ExportRequest {
  sessionId: string;
  folder: string;
  /** More files for the folder, by name. */
  documents: Record<string, (report: SessionReport) => string>;
}

export interface Exported {
  folder: string;
  /** From the folder. */
  files: string[];
  /** What could not be exported. The rest was. */
  errors: string[];
  exitCode: number;
}

interface Source {
  sessionId: string;
  folder: string;
  tasks: TaskStatus[];
}

/** The journal stays behind, because it holds the tasks' variables. */
export async function exportSession(site: CallSite, request: ExportRequest): Promise<Exported> {
  // An unset variable would fill the working folder.
  if (request.folder === "") throw new OmaError("the folder to export to is empty text; name one");
  const report = sessionReport(viewSession(findSessionFolder(site, request.sessionId)));
  const target = new ExportFolder(resolve(site.cwd, request.folder));
  refuseToOverwrite(
    target.folder,
    [MANIFEST, ...Object.keys(request.documents), LOGS, ANSWERS, PATCHES, NESTED],
    report,
  );
  target.write(MANIFEST, `${JSON.stringify(report, null, 2)}\n`);
  for (const [name, render] of Object.entries(request.documents)) target.write(name, render(report));

  const errors = report.nested.flatMap(({ error }) => error ?? []);
  const sources = [report, ...report.nested.filter(({ error }) => error === null)];
  for (const source of sources) {
    const prefix = source === report ? "" : join(NESTED, source.sessionId);
    errors.push(...(await exportWork(site, source, target, prefix)));
  }
  return { folder: target.folder, files: target.files, errors, exitCode: errors.length > 0 ? EXIT.error : EXIT.ok };
}

/** Only an earlier export of the same session may be written over. */
function refuseToOverwrite(folder: string, names: string[], { sessionId, startedAt }: SessionReport): void {
  const taken = names.find((name) => existsSync(join(folder, name)));
  if (taken === undefined) return;
  try {
    const earlier = JSON.parse(readFileSync(join(folder, MANIFEST), "utf8"));
    if (earlier.sessionId === sessionId && earlier.startedAt === startedAt) return;
  } catch {
    // Without a manifest, the folder holds no export.
  }
  throw new OmaError(`${join(folder, taken)} exists already, and is not from this session; export to another folder`);
}

/** Gives an error for each patch that could not be made. */
async function exportWork(site: CallSite, source: Source, target: ExportFolder, prefix: string): Promise<string[]> {
  const logs = join(source.folder, LOGS);
  for (const name of existsSync(logs) ? readdirSync(logs) : []) target.copy(join(prefix, LOGS, name), join(logs, name));
  const errors: string[] = [];
  for (const task of source.tasks.flatMap(withSubtasks)) {
    const { id, answer } = task;
    if (answer) target.copy(join(prefix, ANSWERS, id + (extname(answer) === ".json" ? ".json" : ".md")), answer);
    const patch = await patchOf(site, source, task).catch((error) => {
      errors.push(`no patch for ${id}: ${errorMessage(error)}`);
    });
    if (patch?.length) target.write(join(prefix, PATCHES, `${id}.patch`), patch);
  }
  return errors;
}

async function patchOf(
  site: CallSite,
  { folder }: Source,
  { worktree, state }: TaskStatus,
): Promise<Buffer | undefined> {
  if (!worktree) return undefined;
  const { copiedFrom } = provenanceOf(folder);
  if (copiedFrom !== undefined) throw new OmaError(describeCopy(folder, copiedFrom));
  return diffWork(site.variables, worktree, { isCompleted: state === "completed", format: "patch" });
}
