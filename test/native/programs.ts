// The test-only programs. The first two hold all that the macOS keeper shares with Linux, and Linux's view of processes.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { readRecipe } from "../../scripts/build/gyp";
import { LOCAL_BUILD } from "../../scripts/build/native";

const FOLDER = "build/test";
const LINUX = ["native/linux/process.cc", "native/linux/procfs.cc"];

const PROGRAMS = {
  "oma-keeper": () => [
    ...readRecipe("oma-keeper", "mac").sources.filter((source) => !source.startsWith("native/macos/")),
    ...LINUX,
    "native/macos/tree.cc",
    "test/native/tracking_platform.cc",
  ],
  "table-driver": () => [
    ...["tracker", "lineage", "scan"].map((name) => `native/posix/${name}.cc`),
    ...LINUX,
    "test/native/table_driver.cc",
  ],
  hopper: () => ["test/native/hopper.cc"],
  "no-boottime.so": () => ["test/native/no_boottime.cc"],
};

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

export async function buildProgram(name: keyof typeof PROGRAMS) {
  const output = resolve(FOLDER, name);
  const sources = PROGRAMS[name]();
  const headers = readdirSync("native", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".h"));
  const inputs = [...sources, ...headers.map((file) => join("native", file))];
  if (inputs.every((input) => modified(input) < modified(output))) return output;

  mkdirSync(FOLDER, { recursive: true });
  const draft = `${output}.${process.pid}`;
  const flags = ["-std=c++17", "-pthread", "-Inative", "-D_GLIBCXX_ASSERTIONS"];
  if (name.endsWith(".so")) flags.push("-shared", "-fPIC");
  const [compiler, ...ownFlags] = (process.env.CXX ?? "c++").split(" ");
  await promisify(execFile)(compiler, [...ownFlags, ...flags, ...sources.map(compiledIfPossible), "-o", draft]);
  renameSync(draft, output);
  return output;
}

/** The build of the real keeper has already compiled most of these sources. */
function compiledIfPossible(source) {
  const object = join(LOCAL_BUILD, "obj.target/oma-keeper", source.replace(/\.cc$/, ".o"));
  return existsSync(object) ? object : source;
}

export const BUILD_LIMIT_MS = 300_000;
