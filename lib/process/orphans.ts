// This process as the heir of a killed keeper's tree. Nothing says whose an orphan was, so every such tree counts all.
import { ownIdentity } from "./identity";
import { type Member, native } from "./native";
import { ownChildren } from "./own-children";

let isHeir = false;
let latest = { scanId: 0, orphans: [] as Member[] };

/** Lets this process trace even what has cleared its environment, should a keeper be killed. Not for a library's host. */
export function adoptOrphans(): void {
  isHeir = native().adoptOrphans();
}

export function adoptsOrphans(): boolean {
  return isHeir;
}

export function listOrphans(scanId: number): Member[] {
  if (latest.scanId === scanId) return latest.orphans;
  const descendants = native().listTree({ keeper: ownIdentity(), known: [], marker: "", spare: [] });
  latest = {
    scanId,
    orphans: descendants.filter(({ pid, parent }) => parent === process.pid && !ownChildren.has(pid)),
  };
  return latest.orphans;
}

export function killOrphans(spared: Member[]): void {
  native().killOrphans(
    [...ownChildren],
    spared.map(({ pid }) => pid),
  );
}

/** True if any had ended. */
export function reapOrphans(): boolean {
  return native().reapOrphans([...ownChildren]) > 0;
}
