// The folder in which a job keeps everything on its host. Its name holds the marker, so a later oma finds the job by it.
import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { chmod, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { CallSite } from "../../config/call-site";
import { OmaError } from "../../errors";
import { Journal } from "../../journal/journal";
import { isAlive, reachOf } from "../../process/identity";
import { native } from "../../process/native";
import { pollUntil } from "../../process/wait";
import { cancelSession } from "../../recover/cancel";

const SESSIONS = "sessions";
const ONLY_COPY = "only-copy";
const DEATH_PATIENCE_MS = 5000;

export function createScratch(marker: string): string {
  // It fails if another user has made the folder first.
  mkdirSync(scratchOf(marker), { mode: 0o700 });
  return scratchOf(marker);
}

export function sessionFolderIn(scratch: string, sessionId: string): string {
  return join(scratch, SESSIONS, sessionId);
}

/** Notes whether checkpoints fail for another reason than a broken link. The folder then holds the work's only copy. */
export function markOnlyCopy(scratch: string, isOnlyCopy: boolean): void {
  try {
    if (isOnlyCopy) writeFileSync(join(scratch, ONLY_COPY), "");
    else rmSync(join(scratch, ONLY_COPY), { force: true });
  } catch {
    // The task has removed the folder, or filled the disk, and its verdict says so.
  }
}

/** Spares a folder that holds the only copy of any work. */
export async function removeScratch(scratch: string): Promise<void> {
  if (existsSync(join(scratch, ONLY_COPY))) return;
  const remove = (): Promise<void> => rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  // Some tools, such as Go's, leave folders that are read-only.
  await remove().catch(() => makeWritable(scratch).then(remove));
}

/** Ends another oma's job on this host, whether that oma is healthy, frozen or dead. Throws if anything is left. */
export async function endJobHere(marker: string, site: CallSite): Promise<void> {
  const scratch = scratchOf(marker);
  if (lstatSync(scratch, { throwIfNoEntry: false })?.uid !== (process.getuid?.() ?? 0)) return;
  for (const id of existsSync(join(scratch, SESSIONS)) ? readdirSync(join(scratch, SESSIONS)) : []) {
    // The job may be removing its own folder at this moment.
    await endSession(sessionFolderIn(scratch, id), site).catch((error) => {
      if (existsSync(sessionFolderIn(scratch, id))) throw error;
    });
  }
  await removeScratch(scratch);
}

export function couldNotStop(survivors: { pid: number; command: string }[]): OmaError {
  return new OmaError(`could not stop ${survivors.map(({ pid, command }) => `${pid} (${command})`).join(", ")}`);
}

async function endSession(folder: string, site: CallSite): Promise<void> {
  const journal = Journal.follow(folder);
  try {
    journal.refresh();
    const [oma] = [...journal.state.owners.values()].map((owner) => owner.join);
    if (oma && reachOf(oma.host, oma.process) === "here") {
      native().signal(oma.process, "kill");
      const hasDied = await pollUntil(() => !isAlive(oma.process), DEATH_PATIENCE_MS);
      if (!hasDied) throw couldNotStop([{ ...oma.process, command: "oma" }]);
    }
    const survivors = await cancelSession(journal, site);
    if (survivors.length > 0) throw couldNotStop(survivors);
  } finally {
    journal.close();
  }
}

function scratchOf(marker: string): string {
  return join(realpathSync(tmpdir()), `oma-job-${marker}`);
}

async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
  }
}
