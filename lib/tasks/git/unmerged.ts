// Which commits would be lost with oma's branches.
import type { SessionState } from "../../journal/state";
import type { Git } from "./git";

/** oma's own branches do not count: one task's work is not safe because another has merged it. */
const USERS_BRANCHES = ["--exclude=oma/*", "--branches", "--exclude=*/oma/*", "--remotes"];

export async function holdsUnmergedWork(git: Git, tips: string[], base: string, state: SessionState): Promise<boolean> {
  if ((await listUnmerged(git, tips, [base])).length === 0) return false;
  return (await listUnmerged(git, tips, [base, ...(await findLanded(git, state))])).length > 0;
}

/** The commits of `tips` that neither `safe` nor a branch of the user's holds. */
async function listUnmerged(git: Git, tips: string[], safe: string[] = []): Promise<string[]> {
  if (tips.length === 0) return [];
  const revisions = asLines([...tips, ...safe.map((commit) => `^${commit}`)]);
  return (await git.run(["rev-list", "--stdin", "--not", ...USERS_BRANCHES, "--"], revisions))
    .split("\n")
    .filter(Boolean);
}

/** The tips that `land` has put on a branch of the user's, perhaps squashed into another commit. */
async function findLanded(git: Git, { tasks }: SessionState): Promise<string[]> {
  const landed = [...tasks.values()]
    .flatMap(({ landings = [] }) => landings)
    .flatMap(({ status, tip, commit }) => (status === "landed" && tip && commit ? { tip, commit } : []));
  if (landed.length === 0) return [];
  const ids = landed.flatMap(({ tip, commit }) => [tip, commit]);
  const present = new Set((await git.run(["cat-file", "--batch-check=%(objectname)"], asLines(ids))).split("\n"));
  const known = landed.filter(({ tip, commit }) => present.has(tip) && present.has(commit));
  const undone = new Set(
    await listUnmerged(
      git,
      known.map(({ commit }) => commit),
    ),
  );
  return known.filter(({ commit }) => !undone.has(commit)).map(({ tip }) => tip);
}

function asLines(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}
