import type { CallSite } from "../config/call-site";
import { EXIT } from "../errors";
import { type Disposal, type PruneRequest, pruneSessions } from "../recover/prune/prune";
import { deleteWorktree, reasonToKeepWorktree } from "../tasks/git/disposal";

export async function prune(
  site: CallSite,
  request: PruneRequest,
): Promise<{ sessions: Disposal[]; exitCode: number }> {
  const sessions = await pruneSessions(site, request, {
    reasonToKeep: (worktree, state) => reasonToKeepWorktree(site, worktree, state),
    delete: (worktree) => deleteWorktree(site, worktree),
  });
  return { sessions, exitCode: sessions.some(({ action }) => action === "failed") ? EXIT.error : EXIT.ok };
}
