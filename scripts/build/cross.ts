// Compiles the addon and the keeper for any system with zig: `tsx scripts/build/cross.ts win32-x64 darwin-arm64`.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { tool } from "../tools";
import { type GypOs, type Recipe, readRecipe } from "./gyp";
import { sourcesDigest, stamp } from "./stamp";
import { programsOf, type Target, targetNamed } from "./targets";

const NODE_API = "node_modules/node-api-headers";
const ENTRY = "napi_register_module_v1";

export function compilerFlags({ defines }: Recipe): string[] {
  const includes = ["-Inative", "-isystem", "node_modules/node-addon-api", "-isystem", `${NODE_API}/include`];
  return ["-std=c++17", "-Wall", "-Wextra", ...includes, ...defines.map((define) => `-D${define}`)];
}

export function crossBuild(name: string, folder: string = join("prebuilds", name)): void {
  const target = targetNamed(name);
  const digest = sourcesDigest();
  for (const file of Object.keys(target.addons)) buildAddon(target, join(folder, file));
  buildPrograms(target, folder);
  stamp(folder, digest);
}

export function buildPrograms({ os, triple }: Target, folder: string): void {
  for (const [name, file] of Object.entries(programsOf(os))) link(triple, readRecipe(name, os), join(folder, file));
}

export function buildAddon({ os, addons }: Target, output: string): void {
  const triple = addons[basename(output)] ?? "";
  link(triple, readRecipe("oma", os), output, (scratch) => ["-shared", ...nodeApiImports(os, triple, scratch)]);
}

/** An addon may leave any symbol undefined, a misspelt system call too. An executable with stand-ins for Node's cannot. */
export function proveAddonLinks({ name, os, triple }: Target): void {
  link(triple, readRecipe("oma", os), join("build", "link-check", name), (scratch) => {
    const symbols = new Set(readFileSync(`${NODE_API}/def/node_api.def`, "utf8").match(/^(napi|node_api)_\w+/gm));
    const standIns = [...symbols].map((symbol) => `void ${symbol}(void) {}\n`).join("");
    const program = `extern "C" {\n${standIns}void ${ENTRY}(void);\n}\nint main() { ${ENTRY}(); }\n`;
    writeFileSync(join(scratch, "node.cc"), program);
    return [join(scratch, "node.cc")];
  });
}

/** Node's own functions are bound when the addon is loaded. */
function nodeApiImports(os: GypOs, triple: string, scratch: string): string[] {
  if (os !== "win") return os === "mac" ? ["-undefined", "dynamic_lookup"] : [];
  const library = join(scratch, "node.lib");
  const machine = triple.startsWith("aarch64") ? "arm64" : "i386:x86-64";
  zig("dlltool", "-m", machine, "-d", `${NODE_API}/def/node_api.def`, "-D", "node.exe", "-l", library);
  return [library];
}

/** Works in a scratch folder, because linking for Windows leaves import libraries beside its output. */
function link(
  triple: string,
  recipe: Recipe,
  output: string,
  extraFlags: (scratch: string) => string[] = () => [],
): void {
  const scratch = mkdtempSync(join(tmpdir(), "oma-link-"));
  try {
    const linked = join(scratch, basename(output));
    const flags = [...compilerFlags(recipe), "-Werror", "-O2", "-s", "-fvisibility=hidden", ...recipe.ldflags];
    zig(
      "c++",
      "-target",
      triple,
      ...flags,
      ...recipe.sources,
      ...extraFlags(scratch),
      ...recipe.libraries,
      "-o",
      linked,
    );
    mkdirSync(join(output, ".."), { recursive: true });
    rmSync(output, { force: true }); // it may be running
    copyFileSync(linked, output);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Quiet on success: a first build compiles zig's libc++, with pages of warnings. */
function zig(...args: string[]): void {
  execFileSync(tool("zig"), args, { stdio: ["ignore", "inherit", "pipe"], maxBuffer: Number.POSITIVE_INFINITY });
}

if (require.main === module) for (const name of process.argv.slice(2)) crossBuild(name);
