// Runs clang-tidy on all C++, or on the files given, each against the headers of the system that it is for.
import { execFile, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { compilerFlags } from "./build/cross";
import { type Recipe, readRecipe } from "./build/gyp";
import { targetNamed } from "./build/targets";
import { tool } from "./tools";

interface Job {
  file: string;
  flags: string[];
}

interface System {
  recipes: Recipe[];
  flags: string[];
}

/** The budget of the analyzer's shallow mode. The default is three times as large, and is spent inside libc++. */
const ANALYZER_BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=75000"];

function describeSystem(targetName: string): System {
  const { os, addons } = targetNamed(targetName);
  const recipes = ["oma", "oma-keeper"].map((name) => readRecipe(name, os));
  return { recipes, flags: systemFlags(Object.values(addons)[0] ?? "") };
}

/** zig carries every system's headers; this asks it how it would have clang find them. */
function systemFlags(triple: string): string[] {
  const { stderr } = spawnSync(tool("zig"), ["c++", "-target", triple, "-E", "-v", "-x", "c++", "/dev/null"]);
  const command = String(stderr).match(/ -cc1 -triple (\S+) .*/);
  if (!command) throw new Error(`zig did not show its flags for ${triple}:\n${stderr}`);
  const paths = [...command[0].matchAll(/ (-isystem|-D) (\S+)/g)].flatMap((match) => match.slice(1));
  return [`--target=${command[1]}`, "-nostdinc", ...paths];
}

/** Shared code is checked for one system, unless it has branches for others. Tests count as Linux code. */
function jobsFor(file: string, systems: System[]): Job[] {
  const jobs = systems.flatMap(({ recipes, flags }) => {
    const recipe = recipes.find(({ sources }) => sources.includes(file));
    return recipe ? [{ file, flags: [...flags, ...compilerFlags(recipe)] }] : [];
  });
  if (jobs.length > 0) return /^#if/m.test(readFileSync(file, "utf8")) ? jobs : jobs.slice(0, 1);

  const system = systems.at(file.includes("windows") ? -1 : 0);
  if (!system?.recipes[0]) return [];
  return [{ file, flags: [...system.flags, ...compilerFlags(system.recipes[0])] }];
}

function allSources(): string[] {
  return ["native", "test"]
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)))
    .filter((file) => file.endsWith(".cc"));
}

async function work(clangTidy: string, queue: Job[]): Promise<void> {
  for (let job = queue.shift(); job; job = queue.shift()) {
    try {
      await promisify(execFile)(clangTidy, ["--quiet", job.file, "--", ...job.flags, ...ANALYZER_BUDGET]);
    } catch (error) {
      console.error((error as { stdout?: string }).stdout || error);
      process.exitCode = 1;
    }
  }
}

// Not win32-x64, whose headers bring in x86 intrinsics that only the clang inside zig can compile.
const systems = ["linux-x64", "darwin-arm64", "win32-arm64"].map(describeSystem);
const files = process.argv.length > 2 ? process.argv.slice(2) : allSources();
const queue = files.flatMap((file) => jobsFor(file, systems));
const clangTidy = tool("clang-tidy-22");
for (let worker = 0; worker < availableParallelism(); worker++) void work(clangTidy, queue);
