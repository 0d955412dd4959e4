import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { OmaError } from "../../errors";
import type { TaskRecord } from "../../journal/state";
import { tryLock } from "../../process/file-lock";
import { pollUntil } from "../../process/wait";
import type { Session } from "../../session/session";
import { plainGit } from "../git/plain-git";
import { findCheckout } from "../git/repository";
import { supervisedGit } from "../git/supervised-git";
import { Merger } from "./merging";
import { type LandOrder, targetNameOf } from "./order";
import { MergeQueue } from "./queue";
import type { Results } from "./results";
import { checkedFirst } from "./selection";
import { Target } from "./target";
import type { TrialRunner } from "./trials";

const LANDING_MUTEX = "oma-landing-mutex";

interface Landings {
  session: Session;
  order: LandOrder;
  results: Results;
  trials: TrialRunner;
}

/** Lands tasks that share a repository and a target. Throws if something keeps all that are left from landing. */
export async function landRound(landings: Landings, tasks: TaskRecord[]): Promise<void> {
  const { session, order } = landings;
  const [first] = tasks;
  if (!first?.worktree) return;
  const { repository } = first.worktree;
  const git = plainGit(session.site.variables, repository, { scope: session.scope });
  const checkout = await findCheckout(git);
  if (!checkout) throw new OmaError(`${repository} is no longer a git checkout`);
  const supervised = supervisedGit({ session, scope: session.scope }, repository);
  const merger = new Merger({ git, supervised });
  await oneAtATime(landings, checkout.commonFolder, async () => {
    const target = await Target.open({ session, order, git, checkout }, targetNameOf(order, first));
    await new MergeQueue({ ...landings, git, target, merger }).land(checkedFirst(order, tasks));
  });
}

/** Two landings would each move the target under the other, and so make it run its checks again. */
async function oneAtATime(
  { session, order }: Landings,
  commonFolder: string,
  land: () => Promise<void>,
): Promise<void> {
  if (order.dryRun) return land();
  const mutex = openSync(join(commonFolder, LANDING_MUTEX), "a+");
  try {
    if (!tryLock(mutex, "exclusive")) {
      order.notice("waiting for another landing in this repository");
      await pollUntil(() => session.scope.check() !== undefined || tryLock(mutex, "exclusive"), Infinity);
    }
    await land();
  } finally {
    closeSync(mutex);
  }
}
