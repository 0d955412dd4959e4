// Makes, once for all these tests, a tarball of the checkout and a git repository of its files.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export default function setup({ provide }) {
  const folder = mkdtempSync(join(tmpdir(), "oma-sources-"));
  const name = execFileSync("npm", ["pack", "--silent", "--pack-destination", folder], { encoding: "utf8" });
  provide("tarball", join(folder, name.trim()));

  const repository = join(folder, "oma.git");
  const files = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of String(files).split("\0").filter(existsSync)) cpSync(file, join(repository, file));
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=", ...args], { cwd: repository });
  git("init", "--quiet");
  git("add", ".");
  git("commit", "--quiet", "--no-gpg-sign", "--message=test");
  git("branch", "a-branch");
  provide("gitUrl", `git+file://${repository}`);

  return () => rmSync(folder, { recursive: true });
}
