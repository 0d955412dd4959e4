// Loaded by the `node` that has ASan's runtime. Every further Node gets that too, and no other program does.
process.execPath = require("node:path").join(__dirname, "../../sanitized/node");
for (const name of ["LD_PRELOAD", "ASAN_OPTIONS", "UBSAN_OPTIONS"]) delete process.env[name];
