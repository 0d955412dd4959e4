// Each report is read back by a real parser.
import { readdirSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { reportJunit } from "../../lib/cli/report/junit";
import { reportMarkdown } from "../../lib/cli/report/markdown";
import { SEEDED } from "../config/support";
import { Project } from "../e2e/project";
import { repository, STORE } from "../store/support";

const HOSTILE = '````\n</pre>]]><img src="x"> ![a](http://example.invalid) | @someone &amp;\n# heading';

function parseXml(xml) {
  const [parser, tags] = [new SaxesParser(), []];
  parser.on("opentag", ({ name, attributes }) => tags.push({ tag: name, ...attributes, text: "" }));
  parser.on("text", (text) => {
    if (tags.length > 0) tags.at(-1).text += text;
  });
  parser.write(xml).close();
  return tags;
}

function parseMarkdown(text) {
  const blocks = new MarkdownIt({ html: true, linkify: true }).parse(text, {});
  return blocks.flatMap((block) => block.children ?? [block]);
}

/** One task answers, one fails with work in its worktree, and one never starts. */
async function eventfulSession() {
  const box = repository();
  box.write("../hostile", `\x1b[31m${HOSTILE}\0\n`);
  await box.parallel([
    { id: "says", agent: "dev", task: 'cat "$P/../hostile"' },
    { id: "fails", run: 'printf "\\0\\377" >half.bin; cat "$P/../hostile"; exit 3', isolation: "worktree" },
    { id: "later", run: "true", needs: ["fails"] },
  ]);
  return box;
}

test("Markdown and JUnit give each task's result, and quote its text as text", async () => {
  const box = await eventfulSession();

  const { code, stdout } = await box.agent("report", "s", "--markdown", "--junit", "junit.xml");

  expect(code).toBe(0);
  const tokens = parseMarkdown(stdout);
  expect(tokens.filter(({ type }) => /html|image|link/.test(type))).toEqual([]);
  expect(tokens.filter(({ content }) => content === `${HOSTILE}\n`)).toHaveLength(2);
  expect(tokens.map(({ content }) => content)).toEqual(expect.arrayContaining(["says", "failed", "oma/s/fails"]));
  expect(parseXml(box.read("junit.xml"))).toMatchObject([
    { tag: "testsuites", tests: "3", failures: "1" },
    { tag: "testsuite", name: "s", skipped: "1" },
    { tag: "testcase", name: "says" },
    { tag: "system-out", text: expect.stringContaining(HOSTILE) },
    { tag: "testcase", name: "fails" },
    { tag: "failure", type: "failed", text: expect.stringContaining(HOSTILE) },
    { tag: "system-out" },
    { tag: "testcase", name: "later" },
    { tag: "skipped" },
    { tag: "system-out" },
  ]);
  expect((await box.agent("report", "s", "--markdown", "--json")).stderr).toContain("cannot share stdout");
});

test("no text breaks out of either report, and Markdown stays within GitHub's limit", async () => {
  const box = new Project();
  await box.spawnAgent("false");
  const { json: report } = await box.json("report", "s", "--json");
  const pieces = fc.constantFrom(
    "`",
    "```",
    "\n",
    "\r",
    "|",
    "\\",
    "<b>",
    "&",
    '"',
    "[a](b)",
    "\ud800",
    "\uffff",
    "\x01",
    " ",
  );
  const texts = fc.array(pieces, { minLength: 1 }).map((parts) => parts.join(""));
  const withText = (text) => ({ ...report.tasks[0], steps: [], reason: text, worktree: { branch: `b${text}` } });

  const property = fc.property(texts, (text) => {
    const changed = { ...report, tasks: [withText(text)], survivors: [{ pid: 1, command: text }] };
    expect(parseMarkdown(reportMarkdown(changed)).filter(({ type }) => /html|image|link/.test(type))).toEqual([]);
    expect(parseXml(reportJunit(changed))[0]).toMatchObject({ failures: "1", errors: "1" });
  });
  fc.assert(property, SEEDED);
  const large = reportMarkdown({ ...report, tasks: Array(5000).fill(withText("é".repeat(200))) });
  expect(Buffer.byteLength(large)).toBeLessThan(2 ** 20);
  expect(large).toContain("Not shown in full");
});

test("work that completed and could not land is a failure", async () => {
  const box = repository();
  const tasks = [{ id: "a", run: "echo work >file", isolation: "worktree" }];
  await box.parallel({ tasks, land: { verify: "test ! -e file" } });

  const { stdout } = await box.agent("report", "s", "--markdown", "--junit", "junit.xml");

  expect(stdout).toContain("**not landed**");
  expect(parseXml(box.read("junit.xml"))[3]).toMatchObject({ tag: "failure", type: "not landed" });
});

test("a candidate that lost its race is no failure", async () => {
  const box = repository();
  const task = 'mkdir "$P/../first" && echo work >file';
  await box.parallel([{ id: "race", agent: "dev", task, candidates: 2, isolation: "worktree", verify: "true" }]);

  const [totals] = parseXml((await box.agent("report", "s", "--junit", "-")).stdout);

  expect(totals).toMatchObject({ tests: "1", failures: "0", errors: "0" });
});

test("an export holds the reports, logs, answers and patches, and overwrites only itself", async () => {
  const box = await eventfulSession();
  symlinkSync(box.write("../secret", "secret"), box.path(`${STORE}/s/logs/planted.log`));

  expect(await box.agent("export", "s", "../out")).toMatchObject({ code: 0 });

  const names = ["answers", "junit.xml", "logs", "patches", "report.html", "report.json", "report.md"];
  expect(readdirSync(box.path("../out")).sort()).toEqual(names);
  expect(box.read("../out/answers/says.md")).toBe(box.read("../hostile"));
  expect(box.read("../out/logs/fails.1.command.log")).toBe(box.read("../hostile"));
  expect(box.has("../out/logs/planted.log")).toBe(false);
  box.git("apply", "../out/patches/fails.patch");
  expect(box.read("half.bin")).toBe("\0\ufffd");

  expect(await box.agent("export", "s", "../out")).toMatchObject({ code: 0 });
  box.write("report.md", "mine");
  expect(await box.agent("export", "s", ".")).toMatchObject({ code: 125 });
  expect(box.read("report.md")).toBe("mine");
});
