import { appendFileSync, existsSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { fakeClaude } from "../support/fake-claude";
import { Sandbox } from "../support/sandbox";
import { expire } from "../support/sessions";

const CHROMIUM = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync);
const MARKUP = `</pre><script>document.title='ran'</script><img src="missing.png"> &amp; "quoted"`;
const PARALLEL = ["agent", "parallel", "tasks.yaml", "--session-id", "s"];
const report = (box, ...words) => box.oma(["agent", "report", "s", ...words]);

/** One task is retried in a worktree and completes; the deadline stops the other. */
async function eventfulSession() {
  const box = new Sandbox();
  fakeClaude(box, { script: "echo line >>work" });
  const verify = "test $(wc -l <work) = 2";
  box.write("text", `\x1b[31m${MARKUP}\n${"w".repeat(500)}\n`);
  box.write("tasks.yaml", {
    setup: "echo ready",
    tasks: [
      { id: "fix", agent: "backend", task: "go", isolation: "worktree", verify, retries: 1, backoff_seconds: 0.2 },
      { id: `hang-${"long".repeat(20)}`, run: "cat text; touch began; sleep 600" },
    ],
  });
  box.initGit();
  const job = box.start(PARALLEL);
  await box.until("began");
  await expect.poll(() => box.journal("s").some(({ type }) => type === "finish")).toBe(true);
  await expire(box, "s");
  await job.done;
  return box;
}

test("the text and the JSON account for the whole budget", async () => {
  const box = await eventfulSession();
  const found = JSON.parse((await report(box, "--json")).stdout);
  expect(found).toMatchObject({ stopReason: "timeout", usage: { tokens: 200 } });
  expect(found.projectSteps.filter(({ kind }) => kind !== "git")).toMatchObject([{ kind: "setup" }]);
  expect(found.elapsedSeconds).toBeGreaterThanOrEqual(found.budgetSeconds);
  expect(found.time.reduce((sum, { clockSeconds }) => sum + clockSeconds, 0)).toBeCloseTo(found.elapsedSeconds, 1);
  expect(found.tasks[0].steps.filter(({ kind }) => kind !== "git")).toMatchObject([
    { kind: "agent", attempt: 1, vendor: "claude", usage: { tokens: 100 } },
    { kind: "verify", attempt: 1, exitCode: 1 },
    { kind: "backoff", attempt: 1 },
    { kind: "agent", attempt: 2 },
    { kind: "verify", attempt: 2, exitCode: 0 },
  ]);

  const { stdout } = await report(box);
  expect(stdout).toMatch(
    /^Session s: 1 completed, 1 timeout; 200 tokens, \$[\d.]+ \(estimated\)\nTook .*; the deadline stopped it\.\n/,
  );
  expect(stdout).toMatch(/LONGEST STEPS.*\nhang-\w+, attempt 1: command +\S+ +stopped: timeout\n/);
  expect(stdout).toContain("branch oma/s/fix: 1 file changed, 2 insertions(+)");
});

test("a step is running while its command lives, and its end is a guess after a crash", async () => {
  const box = new Sandbox();
  box.write("tasks.yaml", { tasks: [{ id: "a", run: "touch began; sleep 600" }] });
  const job = box.start(PARALLEL);
  await box.until("began");
  const ending = async () => JSON.parse((await report(box, "--json")).stdout).tasks[0].steps[0].ending;
  expect(await ending()).toBe("running");
  job.kill("SIGKILL");
  await job.exited;
  expect(await ending()).toBe("estimated");
});

test("survivors are named in the text and on the page", async () => {
  const box = new Sandbox();
  await box.oma(["run", "--session-id", "s", "--", "true"]);
  const [joined, start] = ["join", "start"].map((type) => box.journal("s").find((event) => event.type === type));
  const elsewhere = [
    { ...joined, owner: "far", host: { name: "<far>", boot: "b", pidNamespace: "n" } },
    { ...start, owner: "far", tree: "t" },
  ];
  appendFileSync(box.journalPath("s"), elsewhere.map((event) => `${JSON.stringify(event)}\n`).join(""));
  expect((await report(box)).stdout).toMatch(/Not confirmed gone, 1 process: .*<far>/);
  expect((await report(box, "--html")).stdout).toMatch(/Not confirmed gone.*&#60;far&#62;/);
});

test("--html writes a private file, the same as it prints, or says why it cannot", async () => {
  const box = new Sandbox();
  await box.oma(["run", "--session-id", "s", "--", "true"]);
  expect(await report(box, "--html", "r.html")).toMatchObject({ code: 0, stdout: "" });
  expect(statSync(box.path("r.html")).mode & 0o777).toBe(0o600);
  expect((await report(box, "--html")).stdout).toBe(box.read("r.html"));
  const { code, stderr } = await report(box, "--html", "no/r.html");
  expect([code, stderr]).toEqual([125, expect.stringContaining("cannot write the report to no/r.html")]);
});

test.skipIf(!CHROMIUM && !process.env.CI)("the page in Chromium", async () => {
  expect(CHROMIUM, "chromium is not on PATH").toBeDefined();
  const box = await eventfulSession();
  await report(box, "--html", "r.html");
  const browser = await chromium.launch({
    executablePath: CHROMIUM,
    chromiumSandbox: process.getuid?.() !== 0,
    args: ["--disable-gpu", "--disable-quic"],
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const [requests, complaints] = [[], []];
  page.on("request", (request) => requests.push(request.url())).on("console", (note) => complaints.push(note.text()));
  const url = pathToFileURL(box.path("r.html")).href;
  await page.goto(url);

  const hang = page.locator("details", { hasText: "hang-" });
  await hang.locator("summary").click();
  expect(await hang.locator("pre").innerText()).toBe(`${MARKUP}\n${"w".repeat(500)}`);
  expect(await page.locator("script, img").count()).toBe(0);
  expect([requests, complaints]).toEqual([[url], []]);

  const rightEdge = async (locator) => locator.boundingBox().then(({ x, width }) => x + width);
  const gap = (await rightEdge(hang.locator(".track i"))) - (await rightEdge(page.locator(".deadline")));
  const { elapsedSeconds, budgetSeconds } = JSON.parse((await report(box, "--json")).stdout);
  const { width } = await hang.locator(".track").boundingBox();
  expect(Math.abs(gap - width * (1 - budgetSeconds / elapsedSeconds))).toBeLessThan(0.02 * width);

  const brightness = (property) =>
    page.evaluate((name) => Number(getComputedStyle(document.body)[name].match(/\d+/)[0]), property);
  for (const [colorScheme, sign] of Object.entries({ light: 1, dark: -1 })) {
    await page.emulateMedia({ colorScheme });
    expect(sign * ((await brightness("backgroundColor")) - (await brightness("color")))).toBeGreaterThan(180);
  }
  await page.setViewportSize({ width: 320, height: 600 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(320);
});
