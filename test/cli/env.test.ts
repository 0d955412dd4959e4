import { expect, test } from "vitest";
import { need } from "../support/programs";
import { Sandbox } from "../support/sandbox";

const DEADLINE = "2035-01-31T18:00:00.000Z";
const env = (box, ...words) => box.oma(["agent", "env", "s", ...words]);

test.each([
  [[], `export OMA_SESSION_ID='s'\nexport OMA_EXECUTION_DEADLINE='${DEADLINE}'\n`],
  [["--format", "powershell"], `$env:OMA_SESSION_ID = 's'\n$env:OMA_EXECUTION_DEADLINE = '${DEADLINE}'\n`],
  [["--format", "dotenv"], `OMA_SESSION_ID=s\nOMA_EXECUTION_DEADLINE=${DEADLINE}\n`],
  [["--json"], `{\n  "OMA_SESSION_ID": "s",\n  "OMA_EXECUTION_DEADLINE": "${DEADLINE}"\n}\n`],
])("opens a session and prints its deadline with %j", async (flags, stdout) => {
  expect(await env(new Sandbox(), "--deadline", DEADLINE, ...flags)).toMatchObject({ code: 0, stdout });
});

test("asking again never gives more time", async () => {
  const box = new Sandbox();
  const { stdout } = await env(box, "--timeout", "1h");
  expect(await env(box)).toMatchObject({ code: 0, stdout });
  expect(await env(box, "--timeout", "2h")).toMatchObject({ stdout, stderr: expect.stringContaining("has no effect") });
});

test("with no deadline to share it prints nothing, and opens nothing", async () => {
  const box = new Sandbox();
  expect(await env(box)).toEqual({ code: 125, stdout: "", stderr: expect.stringContaining('no session "s"') });
  expect(box.has(".agents/state")).toBe(false);
  await box.oma(["run", "--session-id", "s", "--", "true"]);
  expect(await env(box)).toEqual({ code: 125, stdout: "", stderr: expect.stringContaining("no deadline to share") });
});

test.each([
  ["cancelled", "oma agent cancel s", 130],
  ["timed-out", "oma run --session-id s --timeout-seconds 0.001 -- sleep 600", 124],
])("a %s session hands out no time, even to an eval that ignores the exit code", async (_how, close, code) => {
  const box = new Sandbox();
  box.write("../elsewhere/.agents/empty", "");
  await box.sh(`oma agent env s --timeout 1h; ${close}`);
  expect((await env(box, "--timeout", "1h")).code).toBe(code);
  expect((await box.sh('eval "$(oma agent env s)"; cd ../elsewhere; oma run -- touch ran')).code).toBe(124);
  expect(box.has("../elsewhere/ran")).toBe(false);
});

test("jobs that GNU parallel launches share one budget, with no state in common", async (context) => {
  need("parallel", context);
  const box = new Sandbox();
  for (const host of [1, 2, 3, 4]) box.write(`../host-${host}/.agents/empty`, "");
  const job = "cd ../host-{} && oma run -- sh -c 'printenv OMA_EXECUTION_DEADLINE >seen; setsid sleep 600 & sleep 600'";
  await box.sh(`budget=$(oma agent env s --timeout 10s) && eval "$budget"
    parallel --will-cite -j2 --joblog jobs.tsv "${job}" ::: 1 2 3 4`);

  const jobs = box.read("jobs.tsv").trim().split("\n").slice(1);
  expect(jobs.map((line) => line.split("\t")[6])).toEqual(["124", "124", "124", "124"]);
  const { deadline } = await box.status("s");
  const seen = [1, 2, 3, 4].map((host) => box.has(`../host-${host}/seen`) && box.read(`../host-${host}/seen`).trim());
  expect(seen).toEqual([deadline, deadline, false, false]);
  expect(box.processes()).toEqual([]);
});
