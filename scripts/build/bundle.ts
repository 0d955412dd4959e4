import { readdirSync, rmSync } from "node:fs";
import { parse, resolve } from "node:path";
import { build, type CodeSplittingGroup, type OutputChunk, type OutputOptions } from "rolldown";
import { requirePatchedCommander, withoutCommandersChildProcess } from "./commander-patch";

const CLI = "lib/cli/main.ts";

/** What every command that starts work needs. In one file, because each further one costs start-up time. */
const CORE_ROOTS = ["lib/cli/program.ts", "lib/cli/commands/run.ts"].map((path) => resolve(path));

/** node-gyp-build would pick its binary by these, which a user may have set in order to build something else. */
const WITHOUT_CROSS_BUILD_VARIABLES = Object.fromEntries(
  ["npm_config_arch", "npm_config_platform", "LIBC"].map((name) => [`process.env.${name}`, "undefined"]),
);

/**
 * CommonJS, which Node loads faster than modules; each `import()` becomes a file that is loaded only when needed.
 * Returns the ids of the modules that went in.
 */
export async function bundle(): Promise<string[]> {
  rmSync("dist", { recursive: true, force: true });
  const core: CodeSplittingGroup = { name: "core", test: (id) => CORE_ROOTS.includes(resolve(id)) };
  const byContent = "cli-[name]-[hash].js";
  const cli = await bundleEntry(CLI, {
    entryFileNames: byContent,
    chunkFileNames: byContent,
    codeSplitting: { groups: [core] },
  });
  requirePatchedCommander(cli.flatMap(({ moduleIds }) => moduleIds));
  const CLI_ENTRY = JSON.stringify(cli.find(({ isEntry }) => isEntry)?.fileName);
  const COMMAND_NAMES = JSON.stringify(readdirSync("lib/cli/commands").map((file) => parse(file).name));
  await bundleEntry("lib/cli/launch.ts", {}, { CLI_ENTRY, COMMAND_NAMES });
  // The agent CLIs run these two.
  await bundleEntry("lib/vendors/hook/main.ts", { entryFileNames: "hook.js" });
  await bundleEntry("lib/vendors/opencode/mail-plugin.ts", { entryFileNames: "opencode-mail.mjs", format: "esm" });
  const library = await bundleEntry("lib/index.ts", { chunkFileNames: "library-[name].js" });
  return [...cli, ...library].flatMap(({ moduleIds }) => moduleIds);
}

async function bundleEntry(
  input: string,
  options: OutputOptions,
  constants: Record<string, string> = {},
): Promise<OutputChunk[]> {
  const { output } = await build({
    input,
    platform: "node",
    transform: { target: "node20.19", define: { ...WITHOUT_CROSS_BUILD_VARIABLES, ...constants } },
    // The entries share modules, and an `import()` that saves the CLI's time may save none of the library's.
    checks: { ineffectiveDynamicImport: input === CLI },
    plugins: [withoutCommandersChildProcess],
    output: { dir: "dist", format: "cjs", dynamicImportInCjs: false, comments: false, ...options },
  });
  return output.filter((file) => file.type === "chunk");
}
