import { resolve } from "node:path";
import * as v from "valibot";
import { UserFile } from "../../config/user-file";
import type { TaskRecord } from "../../journal/state";
import { describeCommand } from "../../process/program";
import { blocked, COMPLETED, type Setback, type Verdict } from "../run/verdict";

const claimSchema = v.object({
  status: v.picklist(["completed", "partial", "blocked", "failed"]),
  changedFiles: v.optional(v.array(v.unknown()), []),
  unresolved: v.optional(v.array(v.unknown()), []),
  artifacts: v.optional(v.array(v.unknown()), []),
  verificationSkipped: v.optional(v.unknown()),
});

/** What the caller of `begin` says that it got done. */
export type Claim = v.InferOutput<typeof claimSchema> & { path: string };

export function readClaim(path: string): Claim {
  return { ...new UserFile(path, "typed").validate(claimSchema), path: resolve(path) };
}

/** `completed` needs the checks to have passed on the workspace as it now stands, which any of `fingerprints` shows. */
export function judgeClaim(
  claim: Claim,
  { spec, checks }: Pick<TaskRecord, "spec" | "checks">,
  fingerprints: string[],
): Verdict {
  const not = (outcome: Setback["outcome"], reason: string): Setback => ({ ...blocked(reason), outcome });
  if (claim.status === "failed" || claim.status === "blocked")
    return not(claim.status, `the claim says ${claim.status}`);

  const keyOf = (command: string | string[], cwd = ""): string =>
    JSON.stringify([command, resolve(spec.workspace, cwd)]);
  const latest = new Map(checks.map((check) => [keyOf(check.command, check.cwd), check]));
  for (const check of latest.values()) {
    const name = `the check \`${describeCommand(check.command)}\``;
    if (check.exitCode !== 0) return not("failed", `${name} exited with ${check.exitCode}`);
    if (!fingerprints.includes(check.fingerprint))
      return not("failed", `${name} is older than the last change to the workspace`);
  }
  const skipped = spec.checks?.find(({ command, cwd }) => !latest.has(keyOf(command, cwd)));
  if (skipped) return not("partial", `the required check \`${describeCommand(skipped.command)}\` has not been run`);

  if (claim.status === "partial") return not("partial", "the claim says partial");
  if (claim.unresolved.length > 0) return not("partial", `the claim lists ${claim.unresolved.length} as unresolved`);
  if (latest.size > 0 || isReason(claim.verificationSkipped)) return COMPLETED;
  return not("partial", "no check was run, and the claim gives no verificationSkipped reason");
}

function isReason(given: unknown): boolean {
  return typeof given === "string" && !/^(|true|false)$/i.test(given.trim());
}
