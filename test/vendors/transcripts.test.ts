import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox";
import { vendor } from "./support";

const ID = "01a2d561-7db2-7ab0-8933-dfb737cae7d6";
const [CHILD, STRANGER] = ["01a2d561-8000-7ab0-8933-dfb737cae7d6", "01a2d561-9000-7ab0-8933-dfb737cae7d6"];
// The thread began on 2 January in UTC, and so on the 1st far enough west.
const rollout = (thread) => `.codex/sessions/2027/01/01/rollout-2027-01-01T23-51-05-${thread}.jsonl`;

test.each([
  [
    "claude",
    [`.claude/projects/p/${ID}.jsonl`, `.claude/projects/p/${ID}/subagents/workflows/w/agent-1.jsonl`],
    ".claude/projects/p/other.jsonl",
  ],
  ["codex", [rollout(ID), rollout(CHILD)], rollout(STRANGER)],
  [
    "gemini",
    [".gemini/tmp/p/chats/session-2027-01a2d561.jsonl", `.gemini/tmp/p/chats/${ID}/child.jsonl`],
    ".gemini/tmp/p/chats/session-2027-ffffffff.jsonl",
  ],
  ["qwen", [`.qwen/projects/p/chats/${ID}.jsonl`], ".qwen/projects/p/chats/other.jsonl"],
])("%s's transcripts are found as they appear, subagents' too, and nobody else's", (name, files, strangers) => {
  const box = new Sandbox();
  const search = vendor(name).transcripts.search({ conversation: ID, env: { HOME: box.dir, USERPROFILE: box.dir } });
  box.write(strangers, `{"payload":{"session_id":"${STRANGER}"}}\n`);
  expect(search()).toEqual([]);

  const paths = files.map((file) => box.write(file, `{"payload":{"session_id":"${ID}"}}\n`));

  expect(search()).toEqual(paths);
});

test.each([
  ["codex", ".codex/config.toml", 'model = "mine" # a comment\n[profiles.x]\nmodel = "other"', "mine"],
  ["codex", ".codex/config.toml", '[profiles.x]\nmodel = "other"', undefined],
  ["gemini", ".gemini/settings.json", { model: { name: "mine" } }, "mine"],
  ["gemini", ".gemini/settings.json", { model: { name: "auto" } }, undefined],
  ["qwen", ".qwen/settings.json", { model: { name: "mine" } }, "mine"],
  [
    "opencode",
    ".config/opencode/opencode.json",
    { model: "p/m", provider: { p: { npm: "x", models: { m: {} } } } },
    "p/m",
  ],
  [
    "opencode",
    ".config/opencode/opencode.json",
    { model: "p/m", provider: { p: { npm: "x", models: { m: { cost: {} } } } } },
    undefined,
  ],
])("%s with %s holding %j will need a price for %s", (name, file, content, model) => {
  const box = new Sandbox();
  box.write(`../home/${file}`, content);
  expect(vendor(name).foreseeModel({ cwd: box.dir, env: box.env, args: [] })).toBe(model);
});
