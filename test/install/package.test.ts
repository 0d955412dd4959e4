import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, inject, test } from "vitest";
import { sandbox } from "./sandbox";

const HOST = `${process.platform}-${process.arch}`;

async function installInProject() {
  const box = sandbox();
  box.write("package.json", "{}");
  await box.succeed(["npm", "install", "--ignore-scripts", "--offline", inject("tarball")]);
  return { ...box, installed: join(box.root, "node_modules/oma-supervisor") };
}

test("the tarball installs with no script and no registry, and runs agents", async () => {
  const { root, succeed, expectParallelWorks } = sandbox();
  await succeed(["npm", "install", "--global", "--ignore-scripts", "--offline", "--prefix", root, inject("tarball")]);
  await expectParallelWorks(join(root, "bin/oma"));
});

test("a git URL builds from source, and runs agents", async () => {
  const { root, succeed, expectParallelWorks } = sandbox();
  await succeed(["npm", "install", "--global", "--install-links", "--prefix", root, inject("gitUrl")]);
  await expectParallelWorks(join(root, "bin/oma"));
});

test("the tarball holds no sources, needs nothing, and its keepers can be run", async () => {
  const { installed } = await installInProject();
  const entries = readdirSync(installed);
  expect(entries).toEqual(expect.arrayContaining(["bin", "dist", "prebuilds", "schemas"]));
  expect(entries.filter((name) => /^(lib|native|scripts|test|build|binding\.gyp|node_modules)$/.test(name))).toEqual(
    [],
  );

  const { dependencies, scripts } = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));
  expect([dependencies, scripts.preinstall, scripts.install, scripts.postinstall].filter(Boolean)).toEqual([]);

  const targets = readdirSync(join(installed, "prebuilds")).filter((name) => !name.startsWith("win32"));
  expect(targets).toContain(HOST);
  for (const target of targets) {
    expect(statSync(join(installed, "prebuilds", target, "oma-keeper")).mode & 0o111).toBe(0o111);
  }
});

test("variables that a user sets for a cross build do not choose oma's binary", async () => {
  const { installed, succeed } = await installInProject();
  const env = { npm_config_arch: "mips", npm_config_platform: "aix", LIBC: "uclibc" };
  const command = ["node", join(installed, "bin/oma.js"), "run", "--", "printenv", ...Object.keys(env)];
  expect((await succeed(command, { env })).stdout).toBe("mips\naix\nuclibc\n");
});

test("with no binary for this machine, oma says how to build one", async () => {
  const { installed, run } = await installInProject();
  rmSync(join(installed, "prebuilds", HOST), { recursive: true });
  const { code, output } = await run(["node", join(installed, "bin/oma.js"), "run", "--", "true"]);
  expect([code, output]).toEqual([125, expect.stringMatching(/no usable native binary.*npm run build/s)]);
});

const PROGRAM = `
async function main() {
  const session = await openSession({ timeoutSeconds: 600 });
  const exited = await session.run(["sh", "-c", "exit 3"]);
  const stopped = await session.run(["sleep", "120"], { timeoutSeconds: 0.2 });
  await session.close();
  console.log(exited.exitCode, stopped.exitCode);
}
main();
`;
const IMPORT = 'import { openSession } from "oma-supervisor";';

test.each([
  ["main.mjs", IMPORT],
  ["main.cjs", 'const { openSession } = require("oma-supervisor");'],
])("the library works in %s", async (file, header) => {
  const { write, succeed } = await installInProject();
  expect((await succeed(["node", write(file, header + PROGRAM)], { env: { FORCE_COLOR: "0" } })).stdout).toBe(
    "3 124\n",
  );
});

test("the library's types compile, as a module and as CommonJS, and catch a mistake", async () => {
  const { root, write, succeed } = await installInProject();
  const mistake = '// @ts-expect-error\nopenSession({ timeoutSeconds: "soon" });\n';
  const files = ["main.mts", "main.cts"].map((file) => write(file, IMPORT + PROGRAM + mistake));
  const types = { types: ["node"], typeRoots: [resolve("node_modules/@types")] };
  const compilerOptions = { strict: true, noEmit: true, module: "nodenext", target: "es2022", ...types };
  write("tsconfig.json", JSON.stringify({ compilerOptions, files }));
  await succeed([resolve("node_modules/.bin/tsc"), "--project", root]);
});

test("in a checkout, npm ci builds nothing, and a changed lockfile is installed again", async () => {
  const { root, succeed, write } = sandbox();
  for (const path of ["package.json", "package-lock.json", "scripts/setup.mjs"]) cpSync(path, join(root, path));
  write("scripts/build.ts", 'require("node:fs").writeFileSync("built", "");');
  await succeed(["npm", "ci", "--no-audit"]);
  expect(existsSync(join(root, "built"))).toBe(false);

  const witness = write("node_modules/witness", "");
  await succeed(["npm", "run", "build"]);
  expect([existsSync(join(root, "built")), existsSync(witness)]).toEqual([true, true]);

  const installed = JSON.parse(readFileSync(join(root, "node_modules/.package-lock.json"), "utf8"));
  installed.packages["node_modules/tsx"].version = "1.0.0";
  write("node_modules/.package-lock.json", JSON.stringify(installed));
  await succeed(["npm", "run", "build"]);
  expect(existsSync(witness)).toBe(false);
});
