import type { ConfiguredSite } from "../../config/call-site";
import { didYouMean } from "../../config/spelling";
import { OmaError } from "../../errors";
import type { TaskSpec } from "../../journal/task-spec";
import type { Variables } from "../../process/environment";
import { findProgram } from "../../process/program";
import { BUILT_IN_VENDORS, findVendor } from "../../vendors/registry";
import type { Vendor } from "../../vendors/vendor";

import { variantsOf } from "../agent/variants";

/** Checks that this machine can run the tasks. Asks each question once, however many tasks share it. */
export class Preflight {
  readonly notices: string[] = [];
  readonly #asked = new Set<string>();

  constructor(readonly site: ConfiguredSite) {}

  checkVendors(spec: TaskSpec): void {
    for (const variant of variantsOf(spec)) this.#checkVariant(variant);
  }

  #checkVariant({ vendors = [], permissions = "workspace", workspace, env, setup, runner }: TaskSpec): void {
    this.#checkRunner(runner);
    for (const name of vendors) {
      if (!this.#isNew("vendor", name, permissions, workspace, env?.PATH, runner)) continue;
      const vendor = findVendor(name, this.site.config.vendorCommands);
      if (!vendor.permissions.includes(permissions)) {
        throw new OmaError(`vendor ${name} cannot enforce ${permissions} permissions`);
      }
      // A program inside the workspace may be what the setup installs.
      const mayComeLater = setup !== undefined && /^[^/].*\//.test(vendor.program);
      if (runner === undefined && !mayComeLater) checkInstalled(vendor, workspace, { ...this.site.variables, ...env });
      if (this.#isNew("caps", name)) this.#noteUncountedCaps(vendor);
    }
  }

  async findFaultInCheckout({ workspace }: TaskSpec): Promise<string | undefined> {
    if (!this.#isNew("workspace", workspace)) return undefined;
    const { noticeOfUncommitted, surveyWorkspace } = await import("../git/preflight");
    const survey = await surveyWorkspace(this.site.variables, workspace);
    if ("fault" in survey) return survey.fault;
    if (!this.#isNew("repository", survey.repository)) return undefined;
    const notice = await noticeOfUncommitted(this.site.variables, survey.repository);
    if (notice) this.notices.push(notice);
    return undefined;
  }

  #checkRunner(runner: string | undefined): void {
    const runners = Object.keys(this.site.config.runners);
    if (runner === undefined || runners.includes(runner)) return;
    const hint = didYouMean(runner, runners) || `; it has ${runners.join(", ") || "none"}`;
    throw new OmaError(`the config has no runner "${runner}"${hint}`);
  }

  #noteUncountedCaps({ name, createReader, reportsWindows }: Vendor): void {
    const { quotaCap: cap, vendorCommands } = this.site.config;
    const say = (what: string, key: string): number =>
      this.notices.push(`${name} reports no ${what}, so quota_cap.${key} cannot count its runs`);
    if (!createReader && cap.tokens !== undefined) say("tokens", "tokens");
    if (!createReader && cap.perVendor?.[name] !== undefined) say("tokens", `per_vendor.${name}`);
    if (!createReader && cap.costUsd !== undefined) say("cost", "cost_usd");
    if (!reportsWindows && cap.usagePercent !== undefined) say("subscription window", "usage_percent");

    const known = [...BUILT_IN_VENDORS.map((vendor) => vendor.name), ...Object.keys(vendorCommands)];
    for (const capped of Object.keys(cap.perVendor ?? {})) {
      if (known.some((one) => one.toLowerCase() === capped) || !this.#isNew("per_vendor", capped)) continue;
      this.notices.push(`quota_cap.per_vendor.${capped} names no vendor${didYouMean(capped, known)}`);
    }
  }

  #isNew(...question: unknown[]): boolean {
    const { size } = this.#asked;
    return this.#asked.add(JSON.stringify(question)).size > size;
  }
}

function checkInstalled({ name, program, installHint }: Vendor, workspace: string, variables: Variables): void {
  try {
    findProgram(program, workspace, variables);
  } catch (error) {
    if (!(error instanceof OmaError)) throw error;
    throw new OmaError(
      `vendor ${name} is not installed (${error.message}); to install it: ${installHint}`,
      error.exitCode,
    );
  }
}
