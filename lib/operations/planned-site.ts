import type { ConfiguredSite } from "../config/call-site";
import { checkName } from "../journal/names";
import { sessionNameOf } from "../session/open";
import { Plan } from "../tasks/input/plan";
import type { PlannedSite } from "../tasks/input/prepare";

/** Adds the plan of the session that `id`, or else the environment, names. */
export function withPlan(site: ConfiguredSite, id: string | undefined): PlannedSite {
  const name = sessionNameOf({ site, id });
  return { ...site, plan: new Plan(site.project.root ?? site.cwd, name && checkName(name, "session id")) };
}
