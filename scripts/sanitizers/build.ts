// A second checkout, whose addon and keeper have ASan and UBSan, so that the tests run there unchanged.
import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { readRecipe } from "../build/gyp";
import { LOCAL_BUILD } from "../build/native";

export const CHECKOUT: string = resolve(".cache/sanitizers");
export const REPORTS: string = join(CHECKOUT, "sanitized/reports");
export const NODE: string = join(CHECKOUT, "sanitized/node");
export const FUZZER: string = join(CHECKOUT, "sanitized/protocol-fuzzer");

const COMPILER = "clang++";
const FLAGS = ["-std=c++17", "-g", "-Inative", "-D_GLIBCXX_ASSERTIONS", "-fno-sanitize-recover=all"];
/** The vptr check opens a pipe, and takes a lack of descriptors for a fault. */
const SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize=vptr"];
/** Node leaks on purpose, and the leak check needs the descriptors and processes that some tests take away. */
const OPTIONS = `log_path=${REPORTS}/report:print_stacktrace=1:handle_abort=1:detect_leaks=0`;
const COPIED = [
  "bin",
  "dist",
  "lib",
  "native",
  "scripts",
  "test",
  "package.json",
  "tsconfig.json",
  "vitest.config.mjs",
];

export async function buildCheckout(): Promise<void> {
  const runtime = findRuntime();
  const binaries = join(CHECKOUT, LOCAL_BUILD);
  rmSync(CHECKOUT, { recursive: true, force: true });
  for (const folder of [binaries, REPORTS]) mkdirSync(folder, { recursive: true });
  for (const name of COPIED) cpSync(name, join(CHECKOUT, name), { recursive: true });
  symlinkSync(resolve("node_modules"), join(CHECKOUT, "node_modules"));

  // An addon cannot bring the runtime along: that has to be loaded before anything has called malloc.
  const variables = `LD_PRELOAD="${runtime}" ASAN_OPTIONS="${OPTIONS}" UBSAN_OPTIONS="${OPTIONS}"`;
  const preload = join(CHECKOUT, "scripts/sanitizers/preload.cjs");
  writeFileSync(NODE, `#!/bin/sh\n${variables} exec "${process.execPath}" --require "${preload}" "$@"\n`, {
    mode: 0o755,
  });

  const headers = ["node_modules/node-addon-api", "node_modules/node-api-headers/include"].map((path) => `-I${path}`);
  const addon = ["-shared", "-fPIC", "-shared-libasan", `-Wl,-rpath,${dirname(runtime)}`, ...headers];
  const keeper = [`-DSANITIZER_OPTIONS="${OPTIONS}"`, "scripts/sanitizers/keeper_options.cc"];
  const fuzzer = ["-O1", "-fsanitize=fuzzer", "scripts/sanitizers/protocol_fuzzer.cc", "native/keeper/protocol.cc"];
  await Promise.all([
    compile(join(binaries, "oma.node"), [...addon, ...wordsOf("oma")]),
    compile(join(binaries, "oma-keeper"), [...keeper, ...wordsOf("oma-keeper")]),
    compile(FUZZER, fuzzer),
  ]);
}

function findRuntime(): string {
  const names = ["libclang_rt.asan.so", `libclang_rt.asan-${process.arch === "arm64" ? "aarch64" : "x86_64"}.so`];
  try {
    const paths = names.map((name) => execFileSync(COMPILER, [`-print-file-name=${name}`], { encoding: "utf8" }));
    const runtime = paths.map((path) => path.trim()).find(existsSync);
    if (runtime) return runtime;
  } catch {
    // No compiler, which the same advice mends.
  }
  throw new Error("This needs Linux, and clang with its sanitizer runtimes: apt-get install clang libclang-rt-dev");
}

function wordsOf(target: string): string[] {
  const { sources, defines, libraries, ldflags } = readRecipe(target, "linux");
  return [...defines.map((define) => `-D${define}`), ...sources, ...libraries, ...ldflags];
}

async function compile(output: string, words: string[]): Promise<void> {
  await promisify(execFile)(COMPILER, [...FLAGS, ...SANITIZE, ...words, "-o", output]);
}
