// Modules of Node's that take milliseconds to load, and that most jobs never need.

export const childProcess = (): typeof import("node:child_process") => process.getBuiltinModule("node:child_process");
export const crypto = (): typeof import("node:crypto") => process.getBuiltinModule("node:crypto");
