import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { build, type CodeSplittingGroup, type OutputOptions, type Plugin } from "rolldown";

/** What every command that starts work needs. In one file, because each further one costs start-up time. */
const CORE_ROOTS = ["lib/cli/program.ts", "lib/cli/commands/run.ts"].map((path) => resolve(path));

/** node-gyp-build would pick its binary by these, which a user may have set in order to build something else. */
const WITHOUT_CROSS_BUILD_VARIABLES = Object.fromEntries(
  ["npm_config_arch", "npm_config_platform", "LIBC"].map((name) => [`process.env.${name}`, "undefined"]),
);

/** commander uses node:child_process only for external subcommands, which oma has none of, and it is slow to load. */
const withoutCommandersChildProcess: Plugin = {
  name: "without-commanders-child-process",
  transform: {
    filter: { id: /commander[/\\]lib[/\\]command\.js$/ },
    handler: (code) => code.replace("require('node:child_process')", "undefined"),
  },
};

/**
 * CommonJS, which Node loads faster than modules; each `import()` becomes a file that is loaded only when needed.
 * Returns the ids of the modules that went in.
 */
export async function bundle(): Promise<string[]> {
  rmSync("dist", { recursive: true, force: true });
  const core: CodeSplittingGroup = { name: "core", test: (id) => CORE_ROOTS.includes(resolve(id)) };
  const ids = await Promise.all([
    bundleEntry({ cli: "lib/cli/main.ts" }, { chunkFileNames: "cli-[name].js", codeSplitting: { groups: [core] } }),
    bundleEntry({ index: "lib/index.ts" }, { chunkFileNames: "library-[name].js" }),
  ]);
  return ids.flat();
}

async function bundleEntry(input: Record<string, string>, options: OutputOptions): Promise<string[]> {
  const { output } = await build({
    input,
    platform: "node",
    transform: { target: "node20.19", define: WITHOUT_CROSS_BUILD_VARIABLES },
    plugins: [withoutCommandersChildProcess],
    output: { dir: "dist", format: "cjs", dynamicImportInCjs: false, comments: false, ...options },
  });
  return output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
}
