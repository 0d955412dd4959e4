import { dirname, resolve } from "node:path";
import { UserFile } from "../../config/user-file";
import type { DraftJob } from "./draft";
import { jobSchema, toDraftJob } from "./task-schema";

export function readTaskFile(path: string): DraftJob {
  const file = new UserFile(path);
  return { ...toDraftJob(file.validate(jobSchema), (keys) => file.place(keys)), folder: dirname(resolve(path)) };
}

/** For the JSON Schema that editors use. */
export const taskFileSchema = jobSchema;
