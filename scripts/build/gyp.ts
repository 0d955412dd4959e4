// Reads binding.gyp for the builds and checks that do not go through node-gyp, so that its lists stand once.
import { readFileSync } from "node:fs";
import { load } from "js-yaml";

export type GypOs = "linux" | "mac" | "win";

export interface Recipe {
  sources: string[];
  defines: string[];
  /** As `-lname`. */
  libraries: string[];
  ldflags: string[];
}

type Condition = [test: string, then: Section, otherwise?: Section];

interface Section extends Partial<Recipe> {
  target_name?: string;
  targets?: Section[];
  conditions?: Condition[];
}

export function readRecipe(targetName: string, os: GypOs): Recipe {
  // JSON with "#" comments is YAML.
  const gyp = load(readFileSync("binding.gyp", "utf8")) as Section & { target_defaults: Section };
  const targets = sectionsThatApply(gyp, os).flatMap((section) => section.targets ?? []);
  const target = targets.find((candidate) => candidate.target_name === targetName);
  if (!target) throw new Error(`binding.gyp has no target "${targetName}"`);

  const sections = [gyp.target_defaults, target].flatMap((section) => sectionsThatApply(section, os));
  const list = (key: keyof Recipe): string[] => sections.flatMap((section) => section[key] ?? []);
  return {
    sources: list("sources"),
    defines: list("defines"),
    libraries: list("libraries").map((library) => `-l${library.replace(/^-l|\.lib$/g, "")}`),
    ldflags: list("ldflags"),
  };
}

function sectionsThatApply(section: Section, os: GypOs): Section[] {
  const chosen = (section.conditions ?? []).map(([test, then, otherwise]) => (holds(test, os) ? then : otherwise));
  return [section, ...chosen.flatMap((branch) => (branch ? sectionsThatApply(branch, os) : []))];
}

function holds(test: string, os: GypOs): boolean {
  const [, operator, value] = /^OS *(==|!=) *'(\w+)'$/.exec(test) ?? [];
  if (!operator) throw new Error(`binding.gyp: only conditions on OS are understood here, not "${test}"`);
  return (value === os) === (operator === "==");
}
