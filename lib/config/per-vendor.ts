// The keys of `per_vendor` are names of the user's choosing, so the schema cannot see a slip among them.

import { entriesOf, valueAt } from "./content";
import { canonical, didYouMean, isSlipFor } from "./spelling";
import { parseDecimal } from "./time";
import type { UserFile } from "./user-file";

export const BUILT_IN_VENDOR_NAMES = ["claude", "codex", "gemini", "qwen", "opencode"];
/** oh-my-agent reads the same caps, and has these too. */
const VENDORS_OF_OH_MY_AGENT = ["antigravity", "cursor", "grok", "kiro", "pi"];
const PATH = ["session", "quota_cap", "per_vendor"];

/** A vendor may be defined in one file and capped in another. */
export function refuseSlipsInPerVendor(files: UserFile[]): void {
  const defined = files.flatMap(({ content }) => vendorNamesIn(valueAt(content, "vendors")));
  const known = [...BUILT_IN_VENDOR_NAMES, ...VENDORS_OF_OH_MY_AGENT, ...defined];
  for (const file of files) {
    const caps = valueAt(file.content, ...PATH);
    if (caps === undefined) continue;
    if (!caps) file.fail(PATH, "is empty; indent its vendors below it, or remove it");
    refuseUnknownVendors(file, caps, known);
    refuseOutdentedVendors(file, known);
  }
}

export function spellVendor(name: string): string {
  return name.trim().toLowerCase();
}

function vendorNamesIn(vendors: unknown): string[] {
  const names = Array.isArray(vendors) ? vendors.map(String) : entriesOf(vendors).map(([name]) => name);
  return names.map(spellVendor);
}

function refuseUnknownVendors(file: UserFile, caps: unknown, known: string[]): void {
  const seen = new Set<string>();
  for (const [written] of entriesOf(caps)) {
    const name = spellVendor(written);
    const hint = didYouMean(name, known) || '; define it under "vendors", or remove it';
    if (!known.includes(name)) file.fail([...PATH, written], `names no vendor${hint}`);
    if (seen.has(name)) file.fail([...PATH, written], `"${name}" is given twice`);
    seen.add(name);
  }
}

/** At the top of the file, a vendor's cap would pass for another tool's key. */
function refuseOutdentedVendors(file: UserFile, known: string[]): void {
  for (const [key, value] of entriesOf(file.content)) {
    // A stray character in the indentation becomes the first word of a key.
    const name = canonical(key.slice(key.trimEnd().lastIndexOf(" ") + 1));
    const isVendor = known.some((vendor) => canonical(vendor) === name || isSlipFor(name, vendor));
    if (isVendor && typeof value === "string" && parseDecimal(value) !== undefined) {
      file.fail([key], "has no effect here; indent it below per_vendor");
    }
  }
}
