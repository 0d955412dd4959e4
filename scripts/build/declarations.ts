import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** Writes to dist/types the declarations that lib/index.ts leads to, and no others. */
export function emitDeclarations(): void {
  const all = mkdtempSync(join(tmpdir(), "oma-types-"));
  try {
    const tsc = join(dirname(require.resolve("typescript/package.json")), "bin/tsc");
    const options = ["--noEmit", "false", "--noCheck", "--declaration", "--emitDeclarationOnly"];
    execFileSync(process.execPath, [tsc, ...options, "--rootDir", ".", "--outDir", all], { stdio: ["ignore", 2, 2] });
    const files = new Set(["index.d.ts"]);
    for (const file of files) {
      const source = join(all, "lib", file);
      for (const module of importsOf(source)) files.add(join(dirname(file), `${module}.d.ts`));
      cpSync(source, join("dist/types", file));
    }
  } finally {
    rmSync(all, { recursive: true });
  }
}

function importsOf(file: string): string[] {
  const modules = [...readFileSync(file, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, name = ""]) => name);
  const foreign = modules.find((name) => !name.startsWith("."));
  if (foreign) throw new Error(`${file} needs ${foreign}, which users of the package do not have`);
  return modules;
}
