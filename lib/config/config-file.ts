import * as v from "valibot";
import { OmaError } from "../errors";
import type { Config } from "./config";
import { entriesOf } from "./content";
import { agentEntries, overlayLaunchSettings } from "./launch-settings";
import { refuseSlipsInPerVendor, spellVendor } from "./per-vendor";
import { pricesSchema, usagePercent } from "./prices";
import { overlayRouting } from "./routing";
import { runnersSchema } from "./runners";
import { canonical } from "./spelling";
import { refuseStrayLimits } from "./stray-limits";
import { parseInstant } from "./time";
import { UserFile } from "./user-file";
import { amount, argv, command, count, key, positiveSeconds, seconds, text } from "./values";

const execution = v.strictObject({
  timeout_seconds: key(positiveSeconds, "The budget, from the session's start."),
  deadline: key(text, "An ISO 8601 time with its UTC offset."),
  grace_seconds: key(seconds, "Between TERM and KILL. Default 5."),
  reserve_seconds: key(seconds, "Agents are stopped this long before the deadline, so that their checks still run."),
  spare: key(v.array(text), "Executables that are left running, such as tmux."),
});

const quotaCap = v.strictObject({
  spawn_count: key(count, "How many times an agent may be started."),
  tokens: key(count, "Uncached input plus output."),
  cost_usd: key(amount, "Dollars. It stops running agents too."),
  per_vendor: key(v.record(v.string(), count), "Tokens, by vendor."),
  usage_percent: key(usagePercent, "A vendor is held back once this much of its subscription's window is used."),
  interrupt: key(v.boolean(), "Whether caps stop running agents. By default only cost_usd does."),
});

const on_finish = key(command, "Runs when a job ends, for a few seconds at most, with the summary as JSON on stdin.");

/** Whatever has another shape is another tool's. The schema then only tells editors what oma reads. */
function ifOurs(schema: v.GenericSchema): v.GenericSchema<unknown> {
  return v.union([v.unknown(), schema]);
}

function byName(entries: v.ObjectEntries): v.GenericSchema<unknown> {
  return ifOurs(v.record(v.string(), ifOurs(v.object(entries))));
}

const model = key(ifOurs(text), "Its provider, as in openai/gpt-5.5, picks the vendor.");
const vendorCommand = key(
  ifOurs(argv),
  'A program and its arguments. The prompt goes to stdin, or replaces "{prompt}".',
);

/** Loose outside `session`, because other tools keep their settings in the same file. */
export const configSchema = v.object({
  default_cli: key(v.nullable(v.string()), "The vendor to use when nothing else picks one. Default claude."),
  session: v.optional(v.strictObject({ execution: v.optional(execution), quota_cap: v.optional(quotaCap), on_finish })),
  agents: key(byName({ model, ...agentEntries }), "Settings by agent."),
  vendors: key(byName({ command: vendorCommand }), "Agent CLIs of your own, or another way to start a built-in one."),
  prices: key(pricesSchema, "Dollars for a million tokens, by model. They outrank every other source."),
  runners: key(runnersSchema, "Where tasks can run, by name."),
});

/** Later files overlay earlier ones. */
export function readConfig(empty: Config): Config {
  const files = empty.files.map((path) => new UserFile(path));
  const config = files.reduce(overlayConfig, empty);
  refuseSlipsInPerVendor(files);
  return config;
}

function overlayConfig(base: Config, file: UserFile): Config {
  const { default_cli, session, agents, vendors, prices, runners } = file.validate(configSchema);
  refuseStrayLimits(file);
  const [strayHook] = entriesOf(file.content).find(([name]) => canonical(name) === "onfinish") ?? [];
  if (strayHook) file.fail([strayHook], "has no effect here; indent it below session");
  const { execution = {}, quota_cap: cap = {} } = session ?? {};
  return {
    files: base.files,
    onFinish: session?.on_finish ? { command: session.on_finish, file: file.path } : base.onFinish,
    defaultCli: default_cli || base.defaultCli,
    timeoutSeconds: execution.timeout_seconds ?? base.timeoutSeconds,
    deadline: execution.deadline === undefined ? base.deadline : readDeadline(file, execution.deadline),
    graceSeconds: execution.grace_seconds ?? base.graceSeconds,
    reserveSeconds: execution.reserve_seconds ?? base.reserveSeconds,
    spare: execution.spare ?? base.spare,
    quotaCap: {
      spawnCount: cap.spawn_count ?? base.quotaCap.spawnCount,
      tokens: cap.tokens ?? base.quotaCap.tokens,
      costUsd: cap.cost_usd ?? base.quotaCap.costUsd,
      perVendor: cap.per_vendor
        ? { ...base.quotaCap.perVendor, ...readPerVendor(cap.per_vendor) }
        : base.quotaCap.perVendor,
      usagePercent: cap.usage_percent ?? base.quotaCap.usagePercent,
      interrupt: cap.interrupt ?? base.quotaCap.interrupt,
    },
    agentModels: { ...base.agentModels, ...fieldOfEach(agents, "model", text) },
    vendorCommands: { ...base.vendorCommands, ...fieldOfEach(vendors, "command", argv) },
    launchSettings: overlayLaunchSettings(base.launchSettings, file),
    routing: overlayRouting(base.routing, file.content),
    prices: { ...base.prices, ...prices },
    runners: { ...base.runners, ...runners },
  };
}

function readDeadline(file: UserFile, written: string): number {
  try {
    return parseInstant(written, "");
  } catch (error) {
    if (!(error instanceof OmaError)) throw error;
    throw new OmaError(`${file.place(["session", "execution", "deadline"])}${error.message}`);
  }
}

function readPerVendor(written: Record<string, number>): Record<string, number> {
  return Object.fromEntries(Object.entries(written).map(([vendor, tokens]) => [spellVendor(vendor), tokens]));
}

/** Entries where the field is missing, or has another shape, belong to another tool. */
function fieldOfEach<Value>(entries: unknown, field: string, schema: v.GenericSchema<Value>): Record<string, Value> {
  const found = entriesOf(entries).flatMap(([name, entry]) => {
    const value = entriesOf(entry).find(([written]) => written.toLowerCase() === field)?.[1];
    return v.is(schema, value) ? [[name, value]] : [];
  });
  return Object.fromEntries(found);
}
