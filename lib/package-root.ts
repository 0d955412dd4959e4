import { join } from "node:path";

/** This file is in lib/, and its bundle in dist/. */
export const PACKAGE_ROOT: string = join(__dirname, "..");
