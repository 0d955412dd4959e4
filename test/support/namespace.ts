import { spawnSync } from "node:child_process";

const AS_ROOT = process.getuid?.() === 0 ? [] : ["--user", "--map-root-user"];

/** Goes before a command that is to be PID 1 of its own namespace. */
export const IN_PID_NAMESPACE = ["unshare", ...AS_ROOT, "--pid", "--kill-child", "--mount-proc"];

export const hasNamespaces = spawnSync(IN_PID_NAMESPACE[0], [...IN_PID_NAMESPACE.slice(1), "true"]).status === 0;
