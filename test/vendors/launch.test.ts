// That the flags have their effect is shown by test/real-vendors.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { OmaError } from "../../lib/errors";
import { VENDORS, vendor } from "./support";

const BYPASS = /bypass|danger|yolo|--auto$|allowedTools/i;
const UUID = "5e4ded97-e80b-4968-8004-571e01cf066c";

/** A workspace without a project's settings. */
const EMPTY = mkdtempSync(join(tmpdir(), "oma-test-"));
afterAll(() => rmSync(EMPTY, { recursive: true }));

const launch = (name, fields) =>
  vendor(name).launch({ prompt: "PROMPT", permissions: "workspace", env: {}, cwd: EMPTY, folder: EMPTY, ...fields });

afterEach(() => vi.restoreAllMocks());

describe.each(VENDORS)("%s", (name) => {
  const id = name === "opencode" ? "ses_d2ac06875ffe6Xpd1mmhT1hOqP" : UUID;

  test("passes a bypass flag only for full", () => {
    const bypasses = (permissions) =>
      launch(name, { permissions }).argv.some(
        (word) => /^--/.test(word) && BYPASS.test(word.replace(/^--admin-policy=.*/, "")),
      );
    expect(vendor(name).permissions.filter(bypasses)).toEqual(["full"]);
  });

  test.each([undefined, id])("passes the user's arguments on together, when it continues %s", (conversation) => {
    expect(launch(name, { args: ["--mine", "a b"], conversation }).argv.join("|")).toContain("|--mine|a b");
  });

  test("keeps the prompt out of its arguments", () => {
    expect(JSON.stringify(launch(name))).not.toContain("PROMPT");
  });

  test.each(vendor(name).permissions)("passes %s again when it resumes", (permissions) => {
    const fresh = launch(name, { permissions });
    const resumed = launch(name, { permissions, conversation: id });
    expect(resumed.argv).toEqual(expect.arrayContaining(fresh.argv.filter((word) => !word.startsWith("--title"))));
    expect(resumed.env).toEqual(fresh.env);
    expect(resumed.argv.join(" ")).toContain(id);
  });

  test.each(["", "latest", "5", "--yolo", `${id} --yolo`, `${id}\n`])("refuses to resume %j", (conversation) => {
    expect(() => launch(name, { conversation })).toThrow(OmaError);
  });

  test("passes any model as the value of one word", () => {
    const plain = launch(name).argv;
    const property = fc.property(fc.constantFrom("-", "--", "--yolo "), fc.string(), (start, rest) => {
      const added = launch(name, { model: start + rest }).argv.filter((word) => !plain.includes(word));
      expect(added).toEqual([`--model=${start}${rest}`]);
    });
    fc.assert(property, { seed: 1 });
  });
});

test.each([
  ["claude", "anthropic/claude-sonnet-4-5", "claude-sonnet-4-5"],
  ["claude", "opus", "opus"],
  ["codex", "openai/gpt-5.5", "gpt-5.5"],
  ["codex", "meta/llama", "meta/llama"],
  ["gemini", "google/gemini-2.5-pro", "gemini-2.5-pro"],
  ["qwen", "qwen/qwen3-coder-plus", "qwen3-coder-plus"],
  ["opencode", "openai/gpt-5.5", "openai/gpt-5.5"],
])("%s is given %s as %s", (name, model, expected) => {
  expect(launch(name, { model }).argv).toContain(`--model=${expected}`);
});

test.runIf(process.getuid).each([
  [1000, {}, true],
  [0, {}, false],
  [0, { IS_SANDBOX: "1" }, true],
])("claude, full, as user %i with %j: bypass is %s", (uid, env, bypass) => {
  vi.spyOn(process, "getuid").mockReturnValue(uid);
  expect(launch("claude", { permissions: "full", env }).argv.includes("--permission-mode=bypassPermissions")).toBe(
    bypass,
  );
});

test("codex gets its sandbox before `resume`", () => {
  const { argv } = launch("codex", { conversation: UUID });
  expect(argv).toContain("--sandbox=workspace-write");
  expect(argv.slice(-3)).toEqual(["resume", UUID, "-"]);
});

test.each(["read-only", "workspace"])("gemini's policy file for %s exists", (permissions) => {
  const flag = launch("gemini", { permissions }).argv.find((word) => word.startsWith("--admin-policy="));
  expect(existsSync(flag.slice("--admin-policy=".length))).toBe(true);
});

describe("opencode's inline config", () => {
  const withConfig = (permissions, text) => launch("opencode", { permissions, env: { OPENCODE_CONFIG_CONTENT: text } });

  test.each(["read-only", "workspace"])("keeps what the user set, under %s", (permissions) => {
    const own = { share: "disabled", tools: { webfetch: false }, agent: { mine: { mode: "primary" } } };
    const { env } = withConfig(permissions, ` ${JSON.stringify(own)}`);
    expect(JSON.parse(env.OPENCODE_CONFIG_CONTENT)).toMatchObject(own);
  });

  test("is refused rather than dropped when it is not JSON", () => {
    expect(() => withConfig("read-only", "{ share: no }")).toThrow(/OPENCODE_CONFIG_CONTENT must hold a JSON object/);
  });
});
