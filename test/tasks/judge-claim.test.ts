import { resolve } from "node:path";
import { expect, test } from "vitest";
import { judgeClaim } from "../../lib/tasks/manual/claim";

const workspace = resolve("project");
const ran = (name, changes = {}) => ({ command: [name], cwd: workspace, exitCode: 0, fingerprint: "now", ...changes });
const [passed, failed, stale] = [ran("test"), ran("test", { exitCode: 1 }), ran("test", { fingerprint: "before" })];
const TEST = [{ command: ["test"], cwd: "" }];
const EXCUSE = { verificationSkipped: "only prose changed" };

test.each([
  ["a passed check", {}, TEST, [passed], "completed"],
  ["a check that failed and then passed", {}, TEST, [failed, passed], "completed"],
  ["no check, for a reason", EXCUSE, [], [], "completed"],
  ["no check", {}, [], [], "partial"],
  ["no check, and a blank reason", { verificationSkipped: " " }, [], [], "partial"],
  ["a reason in place of a required check", EXCUSE, TEST, [], "partial"],
  ["another check in place of a required one", {}, TEST, [ran("true")], "partial"],
  ["a required check run in another folder", {}, TEST, [ran("test", { cwd: resolve("other") })], "partial"],
  ["something unresolved", { unresolved: ["the cache"] }, TEST, [passed], "partial"],
  ["the status partial", { status: "partial" }, TEST, [passed], "partial"],
  ["the status blocked", { status: "blocked" }, TEST, [passed], "blocked"],
  ["the status failed", { status: "failed" }, TEST, [passed], "failed"],
  ["a check that passed and then failed", {}, TEST, [passed, failed], "failed"],
  ["a failed check beside a passed one", EXCUSE, [], [failed, ran("lint")], "failed"],
  ["a check older than the last change", {}, TEST, [stale], "failed"],
])("a claim with %s", (_, claim, required, checks, outcome) => {
  const task = { spec: { workspace, checks: required }, checks };

  const verdict = judgeClaim({ status: "completed", unresolved: [], ...claim }, task, ["now"]);

  expect(verdict).toMatchObject({ outcome, exitCode: outcome === "completed" ? 0 : 1 });
});
