// Brings the user's checkout forward.
import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { OmaError } from "../../errors";
import type { Scope } from "../../session/scope";
import type { Git } from "../git/git";
import { statsOf, toGitPath } from "../git/paths";
import { takeBackHalfDone, writeIntent } from "./half-done";
import { findShapeClashes, Obstacles, readNewModes } from "./obstacles";

/** Every setting is overruled by which git would touch the user's files, or refuse oma's commits. */
const FAST_FORWARD = [
  ...["merge", "--quiet", "--ff-only", "--no-squash", "--no-verify-signatures"],
  ...["--no-autostash", "--no-overwrite-ignore"],
];
/** An editor that asks git for the status holds the index's lock for a moment. */
const LOCKED_INDEX = { pattern: /index\.lock.*File exists/, tries: 10, pauseMs: 200 };
const INTENT = "oma-fast-forward";

export interface FastForward {
  /** Supervised, in the checkout. */
  git: Git;
  /** For questions about the checkout that run no filter. */
  plain: Git;
  scope: Scope;
  from: string;
  to: string;
}

/** Throws Obstacles if files of the user's are in the way. */
export async function fastForward(request: FastForward): Promise<void> {
  const { git, plain, from, to } = request;
  const intent = resolve(git.cwd, await plain.run(["rev-parse", "--git-path", INTENT]));
  await takeBackHalfDone(git, intent);
  const modes = await readNewModes(plain, from, to);
  const clashes = findShapeClashes(git.cwd, modes);
  if (clashes.length > 0) throw new Obstacles(git.cwd, clashes);
  writeIntent({ file: intent, from, to, present: [...modes.keys()].filter((path) => statsOf(git.cwd, path)) });
  const refusal = await merge(request);
  if (refusal === undefined) return rmSync(intent);
  await takeBackHalfDone(git, intent);
  throw refusal;
}

async function merge({ git, scope, to }: FastForward): Promise<OmaError | undefined> {
  for (let tries = 1; ; tries++) {
    const { exitCode, stderr } = await git.exit([...FAST_FORWARD, to]);
    if (exitCode === 0) return undefined;
    if (!LOCKED_INDEX.pattern.test(stderr) || tries === LOCKED_INDEX.tries) return explainRefusal(git.cwd, stderr);
    await scope.sleep(LOCKED_INDEX.pauseMs);
  }
}

/** git lists the files in its way on indented lines, or names one in its first line. */
function explainRefusal(checkout: string, stderr: string): OmaError {
  const files = [...stderr.matchAll(/^\t(.+)$/gm)].map(([, file = ""]) => toGitPath(file));
  if (files.length > 0) return new Obstacles(checkout, files);
  return new OmaError(`git would not fast-forward ${checkout}: ${stderr.split("\n")[0]}`);
}
