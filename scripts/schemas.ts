import { writeFileSync } from "node:fs";
import { generateSchemas } from "./build/schemas";

for (const [path, text] of Object.entries(generateSchemas())) writeFileSync(path, text);
