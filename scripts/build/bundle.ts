import { rmSync } from "node:fs";
import { build } from "rolldown";

/**
 * CommonJS, which Node loads faster than modules; each `import()` becomes a file that is loaded only when needed.
 * Returns the ids of the modules that went in.
 */
export async function bundle(): Promise<string[]> {
  rmSync("dist", { recursive: true, force: true });
  const { output } = await build({
    input: { cli: "lib/cli/main.ts", index: "lib/index.ts" },
    platform: "node",
    transform: { target: "node20.19" },
    output: { dir: "dist", format: "cjs", chunkFileNames: "[name].js", dynamicImportInCjs: false, comments: false },
  });
  return output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
}
