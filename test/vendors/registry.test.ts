import fc from "fast-check";
import { load as parse } from "js-yaml";
import { describe, expect, test } from "vitest";
import { OmaError } from "../../lib/errors";
import { findVendor, vendorOfModel } from "../../lib/vendors/registry";

const request = (prompt) => ({ prompt, permissions: "workspace", env: {}, cwd: __dirname, folder: __dirname });

describe("an unknown vendor", () => {
  test.each(["cursor", "constructor", "__proto__", "a: b"])("%s gets config lines that define it", (name) => {
    const find = () => findVendor(name, {});
    expect(find).toThrow(OmaError);
    try {
      find();
    } catch (error) {
      const lines = error.message.slice(error.message.indexOf("\n"));
      expect(Object.entries(parse(lines).vendors)).toEqual([[name, { command: [name] }]]);
    }
  });

  test("is shown the known names, custom ones too", () => {
    expect(() => findVendor("mien", { mine: ["x"] })).toThrow("claude, codex, gemini, qwen, opencode, mine");
  });
});

describe("a custom vendor", () => {
  test("reads its prompt from stdin, reports nothing and cannot be read-only", () => {
    const vendor = findVendor("mine", { mine: ["my-agent", "--headless"] });
    expect(vendor.launch(request("hi"))).toEqual({ argv: ["my-agent", "--headless"], promptInArguments: false });
    expect(vendor).toMatchObject({ program: "my-agent" });
    expect(vendor.createReader).toBeUndefined();
    expect(vendor.permissions).not.toContain("read-only");
  });

  test("gets the exact prompt in place of {prompt}", () => {
    const vendor = findVendor("mine", { mine: ["my-agent", "{prompt}", "--also={prompt}!"] });
    const piece = fc.oneof(fc.constantFrom("$&", "$$", "$`", "{prompt}", "\n", "'"), fc.string({ unit: "grapheme" }));
    const property = fc.property(fc.array(piece), (pieces) => {
      const prompt = pieces.join("");
      const argv = ["my-agent", prompt, `--also=${prompt}!`];
      expect(vendor.launch(request(prompt))).toEqual({ argv, promptInArguments: true });
    });
    fc.assert(property, { seed: 1 });
  });
});

describe("a command under a built-in name", () => {
  test("replaces only the program", () => {
    const builtIn = findVendor("claude", {});
    const vendor = findVendor("claude", { claude: ["npx", "claude"] });
    expect(vendor.launch(request("hi")).argv).toEqual(["npx", ...builtIn.launch(request("hi")).argv]);
    expect(vendor).toMatchObject({ program: "npx", createReader: builtIn.createReader });
  });

  test("is custom when it holds {prompt}", () => {
    const vendor = findVendor("claude", { claude: ["claude", "-p", "{prompt}"] });
    expect(vendor.launch(request("hi")).argv).toEqual(["claude", "-p", "hi"]);
    expect(vendor.createReader).toBeUndefined();
  });
});

test.each([
  ["anthropic/claude-sonnet-4-5", "claude"],
  ["openai/gpt-5.5", "codex"],
  ["google/gemini-2.5-pro", "gemini"],
  ["qwen/qwen3-coder-plus", "qwen"],
  ["opencode/some-model", "opencode"],
  ["openrouter/openai/gpt-5.5", undefined],
  ["openai", undefined],
])("the model %s picks %s", (model, name) => {
  expect(vendorOfModel(model)).toBe(name);
});
