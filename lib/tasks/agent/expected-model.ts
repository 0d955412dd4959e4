// Which model a task's agent will use, as far as that can be told before it starts.
import type { TaskSpec } from "../../journal/task-spec";
import { findProgram } from "../../process/program";
import { runContained } from "../../session/contained";
import type { Session } from "../../session/session";
import type { ModelQuestion } from "../../vendors/interpreter";
import { namedModel } from "../../vendors/models";
import type { Vendor } from "../../vendors/vendor";
import { settingsFor } from "../input/agent-settings";
import { withoutSuppliedFolders } from "../input/under-review";

const BOUNDS = { patienceMs: 10_000, graceMs: 0 };

/** By session, and then by program. */
const defaults = new WeakMap<Session, Map<string, Promise<string | undefined>>>();

/** From the task and the CLI's settings. */
export function expectedModel(session: Session, spec: TaskSpec, vendor: Vendor): string | undefined {
  const question = questionOf(session, spec, vendor);
  return vendor.foreseeModel?.(question) ?? namedModel(question);
}

/** The model that oma will have to price. It asks the CLI for its default, if it must and can. */
export async function modelToPrice(session: Session, spec: TaskSpec, vendor: Vendor): Promise<string | undefined> {
  const question = questionOf(session, spec, vendor);
  const { defaultModel } = vendor;
  const model = vendor.foreseeModel?.(question);
  if (model !== undefined || !defaultModel || session.site.config.vendorCommands[vendor.name]) return model;

  const program = findProgram(vendor.program, question.cwd, question.env);
  if (session.scope.check() || !defaultModel.isWorthAsking(program, question)) return undefined;
  const call = { words: [program, ...defaultModel.args], cwd: question.cwd, variables: question.env };
  const known = defaults.get(session) ?? new Map<string, Promise<string | undefined>>();
  const answer =
    known.get(program) ??
    runContained(session.trees.environment, call, { ...BOUNDS, scope: session.scope }).then(
      ({ stdout }) => defaultModel.read(String(stdout)),
      () => undefined,
    );
  defaults.set(session, known.set(program, answer));
  return answer;
}

function questionOf(session: Session, spec: TaskSpec, { name }: Vendor): ModelQuestion {
  const inherited = { ...session.trees.environment.variables, ...spec.env };
  const path = spec.permissions === "read-only" ? withoutSuppliedFolders(inherited, [spec.workspace]) : {};
  const { model, args } = settingsFor(spec, name);
  const command = session.site.config.vendorCommands[name] ?? [];
  return { cwd: spec.workspace, env: { ...inherited, ...path }, model, args: [...command, ...args] };
}
