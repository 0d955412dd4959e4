import { spawnSync } from "node:child_process";

const AS_ROOT = process.getuid?.() === 0 ? [] : ["--user", "--map-root-user"];

/**
 * Goes before a command to give it PID and mount namespaces of its own, which end with it. The shell is their init: it
 * reaps orphans, as Node would not.
 */
export const IN_NAMESPACE: [string, ...string[]] = [
  "unshare",
  ...AS_ROOT,
  ...["--pid", "--mount", "--mount-proc", "--kill-child"],
  ...["sh", "-c", '"$@"; exit', "init"],
];

export function hasNamespaces(): boolean {
  const [program, ...words] = IN_NAMESPACE;
  return spawnSync(program, [...words, "true"]).status === 0;
}
