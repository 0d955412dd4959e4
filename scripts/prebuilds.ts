// Makes the binaries of a release, for all targets or those given: prebuildify for this machine's, zig for the rest.
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { buildAddon, buildPrograms, crossBuild, proveAddonLinks } from "./build/cross";
import { LOCAL_BUILD, nodeGypEnvironment } from "./build/native";
import { sourcesDigest, stamp } from "./build/stamp";
import { HOST, OLDEST_GLIBC, programsOf, TARGETS, type Target, targetNamed } from "./build/targets";
import { tool } from "./tools";

/** Apart from the checkout, whose own build prebuildify would wipe; inside it, so that node_modules is found. */
const WORKSHOP = "build/prebuildify";

function buildForHost(target: Target, folder: string): void {
  const digest = sourcesDigest();
  if (target.os === "linux") {
    // The system's compiler would tie the addon to this machine's glibc and libstdc++.
    const compiler = `"${tool("zig")}" c++ -target ${target.addons["oma.glibc.node"]} -s`;
    prebuildify(["--tag-libc", "--libc=glibc"], { CXX: compiler, LINK: compiler });
    buildAddon(target, join(folder, "oma.musl.node"));
    buildPrograms(target, folder);
  } else {
    prebuildify([], {});
    for (const file of Object.values(programsOf(target.os)))
      copyFileSync(join(WORKSHOP, LOCAL_BUILD, file), join(folder, file));
  }
  stamp(folder, digest);
}

function prebuildify(options: string[], variables: NodeJS.ProcessEnv): void {
  rmSync(WORKSHOP, { recursive: true, force: true });
  for (const path of ["binding.gyp", "native"]) cpSync(path, join(WORKSHOP, path), { recursive: true });
  const common = ["--napi", "--name=oma", `--target=${process.versions.node}`, `--out=${resolve(".")}`];
  execFileSync(process.execPath, [require.resolve("prebuildify/bin.js"), ...common, ...options], {
    cwd: WORKSHOP,
    env: { ...nodeGypEnvironment(), JOBS: "max", ...variables },
    stdio: "pipe",
    maxBuffer: Number.POSITIVE_INFINITY,
  });
}

function checkGlibc(addon: string): void {
  const needed = readFileSync(addon, "latin1").match(/(?<=GLIBC_)\d+\.\d+|libstdc\+\+\.so/g) ?? [];
  const tooNew = needed.filter((version) => version.localeCompare(OLDEST_GLIBC, "en", { numeric: true }) > 0);
  if (tooNew.length > 0) throw new Error(`${addon} needs more than glibc ${OLDEST_GLIBC}: ${tooNew.join(", ")}`);
}

for (const target of process.argv.length > 2 ? process.argv.slice(2).map(targetNamed) : TARGETS) {
  console.error(`Building ${target.name}`);
  const folder = join("prebuilds", target.name);
  rmSync(folder, { recursive: true, force: true });
  if (target.name === HOST) buildForHost(target, folder);
  else crossBuild(target.name);

  if (target.os === "linux") checkGlibc(join(folder, "oma.glibc.node"));
  if (target.os === "linux" || (target.os === "mac" && target.name !== HOST)) proveAddonLinks(target);
}
