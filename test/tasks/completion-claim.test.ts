import { expect, test } from "vitest";
import { judgeClaim, readClaim } from "../../lib/tasks/manual/claim";
import { Sandbox } from "../support/sandbox";

const read = (claim) => readClaim(new Sandbox().write("claim.json", claim));
const ran = (exitCode, fingerprint = "now") => ({ command: ["test"], cwd: "/w", exitCode, fingerprint });

test.each([
  ["completed", "a check that passed", {}, [ran(0)]],
  ["completed", "a failure that was put right", {}, [ran(1, "then"), ran(0)]],
  ["completed", "a reason for no check", { verificationSkipped: "only prose changed" }, []],
  ["partial", "no check", {}, []],
  ["partial", "verificationSkipped: false", { verificationSkipped: false }, []],
  ["partial", "verificationSkipped: true", { verificationSkipped: true }, []],
  ["partial", "something unresolved", { unresolved: ["x"] }, [ran(0)]],
  ["failed", "a check that failed", { verificationSkipped: "flaky" }, [ran(0), ran(1)]],
  ["failed", "a check older than the workspace", {}, [ran(0, "then")]],
  ["blocked", "the claim's own word", { status: "Blocked" }, [ran(0)]],
])("%s for %s", (outcome, _why, claim, checks) => {
  const task = { spec: { workspace: "/w" }, checks };
  expect(judgeClaim(read({ status: "completed", ...claim }), task, "now").outcome).toBe(outcome);
});

test("another check does not stand in for a required one", () => {
  const task = { spec: { workspace: "/w", checks: [{ command: ["lint"] }] }, checks: [ran(0)] };
  expect(judgeClaim(read({ status: "completed" }), task, "now")).toMatchObject({ outcome: "partial" });
});

test.each([
  [{}, /status: is required/],
  [{ status: "done" }, /status: expected/],
  [{ status: "completed", unresolved: "a lot" }, /expected a list/],
  [{ status: "completed", unresovled: ["x"] }, /did you mean "unresolved"/],
])("refuses %j", (claim, message) => {
  expect(() => read(claim)).toThrow(message);
});

test("what a claim lists comes back as it was written", () => {
  const artifacts = [{ bytes: 12, ratio: -1.5e-7, ok: false, note: null, code: "12", flag: "true" }];
  expect(read({ status: "completed", artifacts }).artifacts).toEqual(artifacts);
});
