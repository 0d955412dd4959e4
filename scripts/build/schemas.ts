// JSON Schemas for editors, from the validators. `npm run schemas` writes them.
import { type JsonSchema, toJsonSchema } from "@valibot/to-json-schema";
import type { GenericSchema } from "valibot";
import { configSchema } from "../../lib/config/config-file";
import { BOOLEANS } from "../../lib/config/conform";
import { taskFileSchema } from "../../lib/tasks/input/task-file";

const SCALARS = ["string", "number", "boolean"] as const;

/** The text of each file, by its path. */
export function generateSchemas(): Record<string, string> {
  return {
    "schemas/oma-config.schema.json": generate("oma config", configSchema),
    "schemas/tasks.schema.json": generate("oma task file", taskFileSchema),
  };
}

function generate(title: string, validator: GenericSchema): string {
  const { $schema, ...schema } = toJsonSchema(validator, { ignoreActions: ["excludes", "check"] });
  const text = JSON.stringify({ $schema, title, ...schema }, (_key, value) => asWritten(value), 2);
  return `${text}\n`;
}

/** The validators see a file after lib/config/conform.ts; an editor sees it before. */
function asWritten(schema: JsonSchema | null): unknown {
  if (schema?.enum) return schema;
  switch (schema?.type) {
    case "string":
      return { ...schema, type: SCALARS };
    case "number":
    case "integer":
      return { ...schema, type: [schema.type, "string"], pattern: "^[0-9][0-9_.]*$" };
    case "boolean":
      return { ...schema, type: ["boolean", "string"], enum: [true, false, ...BOOLEANS.keys()] };
    case "array": {
      const isOfNames = (schema.items as JsonSchema).type === "string";
      return isOfNames && !schema.minItems ? { ...schema, type: ["array", ...SCALARS, "null"] } : schema;
    }
    case "object":
      return schema.required?.length ? schema : { ...schema, type: ["object", "null"] };
    default:
      return schema;
  }
}
