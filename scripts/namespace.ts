import { spawnSync } from "node:child_process";

const AS_ROOT = process.getuid?.() === 0 ? [] : ["--user", "--map-root-user"];
const FLAGS = [...AS_ROOT, "--pid", "--mount-proc", "--kill-child"];

/** Goes before a command that is to be PID 1 of its own PID and mount namespaces, which end with it. */
export const IN_PID_NAMESPACE: [string, ...string[]] = ["unshare", ...FLAGS];

/** The same, under a shell as PID 1: that reaps orphans, as Node would not. */
export const IN_NAMESPACE: [string, ...string[]] = [...IN_PID_NAMESPACE, "sh", "-c", '"$@"; exit', "init"];

export const hasNamespaces: boolean = spawnSync("unshare", [...FLAGS, "true"]).status === 0;
