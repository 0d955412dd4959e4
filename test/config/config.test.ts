import fc from "fast-check";
import { expect, test } from "vitest";
import { loadConfig } from "../../lib/config/load";
import { OmaError } from "../../lib/errors";
import { Sandbox } from "../support/sandbox";
import { configReader, SEEDED } from "./support";

const SESSION = `session:
  execution:
    timeout_seconds: 1800
  quota_cap:
    tokens: 2000000
    spawn_count: 20
    per_vendor:
      codex: 500
`;
const LIMITED = { timeoutSeconds: 1800, quotaCap: { tokens: 2_000_000, spawnCount: 20, perVendor: { codex: 500 } } };
const CAPS = "{tokens: 2000000, spawn_count: 20, per_vendor: {codex: 500}}";

function expectRefusal(error) {
  expect(error).toBeInstanceOf(OmaError);
}

test.each([
  ["a BOM and CRLF", `\ufeff${SESSION.replaceAll("\n", "\r\n")}`],
  ["document markers", `---\n${SESSION}...\n`],
  ["upper case", SESSION.toUpperCase()],
  ["dashes and camel case", SESSION.replace("quota_cap", "quota-cap").replace("timeout_seconds", "timeoutSeconds")],
  ["quoted and grouped numbers", SESSION.replace("1800", '"1800"').replace("2000000", "2_000_000")],
  ["an anchor outside session", `x: &s {execution: {timeout_seconds: 1800}, quota_cap: ${CAPS}}\nsession: *s`],
  ["a merge", `x: &q {quota_cap: ${CAPS}}\nsession: {<<: *q, execution: {timeout_seconds: 1800}}`],
  ["other tools' keys", `language: en\nversion: 2\nscm: {timeout_seconds: 5}\ntokens: {github: x}\n${SESSION}`],
  [
    "other tools' own sessions and limits",
    `db: {session: {timeout: 30}}\nci: {execution: {timeout_seconds: 9}}\napi: {quota: {tokens: 5}, span_count: 2}\n${SESSION}`,
  ],
  ["vendors as a list", `vendors: [claude, codex]\n${SESSION}`],
  ["agents as a list of entries", `agents:\n  - {name: qa, model: x}\n${SESSION}`],
  ["vendors and agents as text or nothing", `vendors: all\nagents:\n${SESSION}`],
  [
    "entries of another shape",
    `vendors: {claude: {command: claude}, pi: on}\nagents: {qa: {model: {a: b}}}\n${SESSION}`,
  ],
])("the limits hold with %s", async (_spelling, text) => {
  const config = await configReader()(text);
  expect(config).toMatchObject(LIMITED);
  expect([config.vendorCommands, config.agentModels]).toEqual([{}, {}]);
});

test.each([
  ["sesion: {execution: {timeout_seconds: 5}}", /:1: sesion\.execution.*did you mean "session"/],
  ["sessions:\n  - execution: {deadline: x}", /:2: sessions\[0\]\.execution\.deadline: has no effect/],
  ["session:\nexecution:\n  timeout_seconds: 5", /:3: execution\.timeout_seconds: has no effect/],
  ["session:\n  quota_cap:\ntokens: 5", /:3: tokens: has no effect/],
  ["session:\n  quota_cap:\n    per_vendor:\ncodex: 5", /:3: session\.quota_cap\.per_vendor: is empty/],
  ["session:\n  quota_cap:\n.   tokens: 5", /has no effect/],
  ["timeout: 30m", /timeout: has no effect/],
  ["session_timeout_seconds: 5", /has no effect/],
  ["session.execution.deadline: x", /has no effect/],
  ["quota: {tokens: 5}", /has no effect/],
  ["vendors:\n  session: {timeout_seconds: 5}", /vendors\.session\.timeout_seconds: has no effect/],
  ["agents:\n  - quota_caps: {tokens: 5}", /has no effect/],
  ["session:\n\u00a0\u00a0execution:\n\u00a0\u00a0\u00a0\u00a0timeout_seconds: 5", /has no effect/],
  ["session: {execution: {timeout_secs: 5}}", /did you mean "timeout_seconds"/],
  ["session: {execution: {timeout_seconds: }}", /expected a number, got nothing/],
  ["session: {execution: {timeout_seconds: 0}}", /expected >0/],
  ["session: {execution: {timeout_seconds: .inf}}", /expected a number/],
  ["session:\n  execution:\n    timeout_seconds:5", /expected keys and values/],
  ["session: {execution: {deadline: 2030-01-31T18:00:00}}", /execution\.deadline: .*has no UTC offset/],
  ["session: {quota_cap: {per_vendor: {codex: 1, Codex: 9}}}", /"codex" is given twice/],
  ["session: {quota_cap: {per_vendor: {codx: 1}}}", /per_vendor\.codx: names no vendor; did you mean "codex"/],
  ["session: {quota_cap: {per_vendor: {constructor: 1}}}", /names no vendor/],
  [`${SESSION}claude: 7`, /:9: claude: has no effect here; indent it below per_vendor/],
  [`${SESSION}on_finish: ./notify`, /:9: on_finish: has no effect here; indent it below session/],
  ["scm:\n  session:\n    execution: {timeout_seconds: 5}", /scm\.session\.execution\.timeout_seconds: has no effect/],
  [`${SESSION}Session: {}`, /"session" is given twice/],
  [`${SESSION}session: {}`, /duplicate/],
  [`language: en\n---\n${SESSION}`, /several YAML documents/],
  [`\`\`\`yaml\n${SESSION}\`\`\``, /remove the ``` lines/],
  [SESSION.replace("session:\n", "session:\u00a0\n"), /no-break space/],
  [Buffer.from(`\ufeff${SESSION}`, "utf16le"), /save it as UTF-8/],
  ["defualt_cli: codex", /did you mean "default_cli"/],
])("refuses %j", async (text, message) => {
  await expect(configReader()(text)).rejects.toThrow(message);
});

/** Anywhere but in a number, where a slip makes another valid limit. */
function mistype([at, cut, typed]) {
  return (text) => {
    const places = [...text.matchAll(/(?<!\d)\D/g)].map(({ index }) => index);
    const index = places[at % places.length];
    return text.slice(0, index) + typed + text.slice(index + cut);
  };
}

function misindent([at, count, by]) {
  return (text) => {
    const lines = text.split("\n");
    const shift = (line) => " ".repeat(Math.max(0, line.search(/\S|$/) + by)) + line.trimStart();
    const first = at % lines.length;
    return lines.map((line, index) => (index >= first && index < first + count ? shift(line) : line)).join("\n");
  };
}

test("after any slip of a key or of indentation, every limit holds or the file is refused", async () => {
  const read = configReader();
  const slip = fc.oneof(
    fc.tuple(fc.nat(), fc.nat(1), fc.constantFrom(..."abestz_-.:/ \t\n\u00a0\u200b：", "")).map(mistype),
    fc.tuple(fc.nat(), fc.integer({ min: 1, max: 8 }), fc.integer({ min: -6, max: 4 })).map(misindent),
  );
  const neighbour = fc.constantFrom(
    "",
    "vendors:\n  mine:\n    command: [mine]\n",
    "scm:\n",
    "agents:\n  - name: qa\n",
  );
  const perVendor = { codex: 500, claude: 600 };
  const property = fc.asyncProperty(neighbour, slip, async (before, change) => {
    const text = before + change(`${SESSION}      claude: 600\n`);
    const config = await read(text).catch(expectRefusal);
    if (!config) return;
    expect(config, text).toMatchObject({ ...LIMITED, quotaCap: { ...LIMITED.quotaCap, perVendor } });
  });
  await fc.assert(property, { ...SEEDED, numRuns: 1000 });
});

test("any JSON is read or refused, and never crashes", async () => {
  const read = configReader();
  const key = fc.constantFrom(
    "session",
    "execution",
    "quota_cap",
    "per_vendor",
    "vendors",
    "command",
    "__proto__",
    "a",
  );
  const property = fc.asyncProperty(fc.object({ key, maxDepth: 4 }), async (content) => {
    await read(JSON.stringify(content)).catch(expectRefusal);
  });
  await fc.assert(property, SEEDED);
});

test("a local file overrides key by key", async () => {
  const box = new Sandbox();
  const main = box.write("main.yaml", `${SESSION}vendors: {mine: {command: [mine, 1.10, no]}}`);
  const local = box.write(
    "local.yaml",
    "session: {execution: {spare: 'tmux, ssh'}, quota_cap: {per_vendor: {Claude: 7}}}",
  );
  expect(await loadConfig([main, local])).toMatchObject({
    timeoutSeconds: 1800,
    spare: ["tmux", "ssh"],
    quotaCap: { tokens: 2_000_000, perVendor: { codex: 500, claude: 7 } },
    vendorCommands: { mine: ["mine", "1.10", "no"] },
  });
});
