import type { GenericSchema } from "valibot";
import { isMapping, type KeyPath } from "./content";
import { LIMITS } from "./limits";
import { canonical, didYouMean, isSlipFor } from "./spelling";
import { parseDecimal } from "./time";

/** The parts of valibot's schemas that say what shape they take. */
interface Shape {
  type: string;
  wrapped?: Shape;
  item?: Shape;
  value?: Shape;
  entries?: Record<string, Shape>;
  options?: readonly (Shape | string)[];
}

export const BOOLEANS = new Map(
  Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }),
);

/**
 * Gives YAML's text the types that the schema asks for, and keys and choices the schema's spelling. What does not fit
 * is left for validation to describe.
 */
export function conform(root: unknown, schema: GenericSchema, fail: (path: KeyPath, cause: string) => never): unknown {
  const path: (string | number)[] = [];

  function below(step: string | number, value: unknown, shape: Shape | undefined): unknown {
    path.push(step);
    const result = visit(value, shape);
    path.pop();
    return result;
  }

  function visit(value: unknown, shape: Shape | undefined): unknown {
    if (!shape || value === undefined) return value;
    if (shape.wrapped) return visit(value, shape.wrapped);
    if (shape.type === "union") return visit(value, memberFor(value, shape));
    if (typeof value === "string" && value !== "") return fromText(value, shape);
    if (shape.item) {
      if (Array.isArray(value)) return value.map((item, index) => below(index, item, shape.item));
      return isBlank(value) ? [] : value;
    }
    if (!shape.entries && !shape.value) return value;
    if (Array.isArray(value)) fail(path, "expected keys and values, got a list");
    if (isBlank(value)) return fromMapping({}, shape);
    return isMapping(value) ? fromMapping(value, shape) : value;
  }

  function fromMapping(mapping: Record<string, unknown>, shape: Shape): Record<string, unknown> {
    const result: Record<string, unknown> = {};
    for (const [written, value] of Object.entries(mapping)) {
      const key = shape.entries ? spell(written, shape.entries, shape.type === "strict_object") : written;
      if (key === "__proto__") continue;
      if (Object.hasOwn(result, key)) fail([...path, written], `"${key}" is given twice`);
      result[key] = below(key, value, shape.value ?? shape.entries?.[key]);
    }
    return result;
  }

  /** Where other tools' keys are allowed, one that is nearly ours is still refused: ignoring it would lose a setting. */
  function spell(written: string, entries: Record<string, Shape>, isStrict: boolean): string {
    if (Object.hasOwn(entries, written)) return written;
    const [keys, typed] = [Object.keys(entries), canonical(written)];
    const key = keys.find((one) => canonical(one) === typed);
    if (key !== undefined) return key;
    const meant = isStrict ? keys : keys.filter((one) => isSlipFor(typed, canonical(one)));
    return meant.length > 0 ? fail([...path, written], `unknown key${didYouMean(written, meant)}`) : written;
  }

  return visit(root, schema as Shape);
}

/** A key that was written with nothing after it. */
function isBlank(value: unknown): boolean {
  return value === null || value === "";
}

/** The member of a union that `value` is meant for, where that needs conforming. Text is never split into a list. */
function memberFor(value: unknown, { options = [] }: Shape): Shape | undefined {
  const members = options.filter((option) => typeof option !== "string");
  if (members.some(({ type }) => type === "unknown")) return undefined;
  if (Array.isArray(value)) return members.find(({ item }) => item);
  return members.find(({ type, entries }) => (isMapping(value) ? entries : type === "number" || type === "boolean"));
}

function fromText(text: string, shape: Shape): unknown {
  switch (shape.type) {
    case "number":
      return parseDecimal(text) ?? text;
    case "boolean":
      return BOOLEANS.get(canonical(text)) ?? text;
    case "picklist":
      return shape.options?.find((option) => canonical(String(option)) === canonical(text)) ?? text;
    case "array":
      // Names, which hold no comma.
      return shape.item?.type === "string" ? text.split(",", LIMITS.yamlValues).map((name) => name.trim()) : text;
    default:
      return text;
  }
}
