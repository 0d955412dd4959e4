#!/usr/bin/env node
// Beside the code that it is made from, so that it is as trusted as that code, and goes when that goes.
require("node:module").enableCompileCache?.(`${__dirname}/../dist/compile-cache`);
require("../dist/cli.js");
