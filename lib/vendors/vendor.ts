import type { Interpreter } from "./interpreter";
import type { Launcher } from "./launcher";

export interface Vendor extends Launcher, Interpreter {}
