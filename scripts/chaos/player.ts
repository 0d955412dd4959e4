// Plays the plans that main.ts sends, one at a time.
import type { Plan } from "./plan";
import { Round } from "./round";

// A round kills whatever it finds, so it must never see a real machine's processes.
if (process.pid !== 2 || !process.send) throw new Error("this runs only in the namespace that `npm run chaos` makes");

process.on("message", async (plan: Plan) => process.send?.(await new Round(plan).play()));
process.on("disconnect", () => process.exit());
