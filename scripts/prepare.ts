// Leaves in prebuilds/ what a tarball may hold: current binaries only, and among them some for this machine.
import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { LOCAL_BUILD } from "./build/native";
import { isCurrent, sourcesDigest, stamp } from "./build/stamp";
import { HOST } from "./build/targets";

mkdirSync("prebuilds", { recursive: true });
for (const name of readdirSync("prebuilds")) {
  const folder = join("prebuilds", name);
  if (!isCurrent(folder)) {
    console.error(`Removing ${folder}, which was built from other sources`);
    rmSync(folder, { recursive: true });
  } else if (existsSync(join(folder, "oma-keeper"))) {
    chmodSync(join(folder, "oma-keeper"), 0o755); // a zip file, such as a CI artifact, loses the bit
  }
}

const hostFolder = join("prebuilds", HOST);
if (!existsSync(hostFolder)) {
  console.error(`Packing this machine's own build as ${HOST}. For a release, run "npm run prebuilds" first.`);
  mkdirSync(hostFolder);
  const binaries = readdirSync(LOCAL_BUILD).filter((name) => /^(oma\.node|oma-(keeper|launcher)(\.exe)?)$/.test(name));
  for (const name of binaries) copyFileSync(join(LOCAL_BUILD, name), join(hostFolder, name));
  stamp(hostFolder, sourcesDigest());
}
