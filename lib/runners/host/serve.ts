// The oma in a job. It does what the oma at home asks over the stream, and stops everything when that breaks.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type CallSite, type ConfiguredSite, locateSite } from "../../config/call-site";
import { loadConfig } from "../../config/load";
import { EXIT, errorMessage, exitCodeOfError, OmaError } from "../../errors";
import { openSession } from "../../session/open";
import type { Session } from "../../session/session";
import { plainGit } from "../../tasks/git/plain-git";
import { Preflight } from "../../tasks/input/preflight";
import { BUILT_IN_VENDORS, findVendor } from "../../vendors/registry";
import type { ToHomeOf } from "../link/to-home";
import type { Assignment, HostConfig } from "../link/to-host";
import { isInstalled } from "../tethered";
import { HostCheckout } from "./checkout";
import { HistoryCache } from "./history-cache";
import { Home, type HomeStream } from "./home";
import { HostedTask } from "./hosted-task";
import { couldNotStop, createScratch, endJobHere, removeScratch, sessionFolderIn } from "./scratch";

export interface Service extends HomeStream {
  marker: string;
  site: CallSite;
  /** Ties the job's session to this process. The returned function is called once the session has been left. */
  onJoin?(session: Session): () => void;
}

export async function serveHome(service: Service): Promise<number> {
  const home = new Home(service);
  try {
    await home.send({ type: "hello" });
    const order = await home.receive();
    if (order.type === "assign") await hostTask(service, home, order.assignment);
    else if (order.type === "examine") await home.send(await examine(service.site, order.config));
    else await endJobHere(service.marker, service.site);
    await home.send({ type: "bye" });
    return EXIT.ok;
  } catch (error) {
    await home.send({ type: "fault", reason: errorMessage(error), exitCode: exitCodeOfError(error) });
    return EXIT.error;
  } finally {
    await home.awaitHangUp();
  }
}

async function hostTask(service: Service, home: Home, assignment: Assignment): Promise<void> {
  const { checkout: description, sessionId, graceMs } = assignment;
  const variables = { ...service.site.variables, ...assignment.variables };
  requireGit(service.site);
  const scratch = createScratch(service.marker);
  let isKept = false;
  try {
    const cache = new HistoryCache(description.key, variables, scratch);
    const checkout = new HostCheckout(scratch, description, cache, variables);
    const spec = { ...assignment.spec, workspace: join(checkout.folder.path, description.prefix) };
    const config = { ...(await loadConfig([])), ...assignment.config };
    await checkout.create();
    const site: ConfiguredSite = { ...locateSite(checkout.folder.path, variables, checkout.folder.path), config };
    // Before the files are sent, unless the agent's program may be among them, or what setup installs.
    const isOnPath = (vendor: string): boolean => !findVendor(vendor, config.vendorCommands).program.includes("/");
    if (spec.setup === undefined)
      new Preflight(site).checkVendors({ ...spec, vendors: spec.vendors?.filter(isOnPath) });
    await receiveFiles(home, checkout);
    mkdirSync(spec.workspace, { recursive: true });

    const folder = sessionFolderIn(scratch, sessionId);
    const { session } = await openSession({ site, folder, command: "agent remote", graceSeconds: graceMs / 1000 });
    const onLeave = service.onJoin?.(session);
    session.ledger.record({ type: "tasks", owner: session.ownerId, settings: {}, specs: [spec] });
    for (const record of assignment.records) session.ledger.record(record);
    await session.ledger.flush();
    const task = new HostedTask(session, spec, checkout, home);
    await task.serve().finally(async () => {
      await session.leave();
      onLeave?.();
      // The journal is how a later oma finds survivors.
      isKept = session.trees.survivors.length > 0;
    });
    if (session.trees.survivors.length > 0) throw couldNotStop(session.trees.survivors);
  } finally {
    if (!isKept) await removeScratch(scratch);
  }
}

async function receiveFiles(home: Home, checkout: HostCheckout): Promise<void> {
  await home.send({ type: "haves", commits: checkout.cache.commits() });
  for (;;) {
    const message = await home.receive();
    if (message.type === "pack") checkout.inbox.add(message.data);
    else if (message.type === "packed" && message.content === "history") await checkout.takeHistory();
    else return checkout.takeFiles();
  }
}

async function examine(site: CallSite, { vendorCommands }: HostConfig): Promise<ToHomeOf<"findings">> {
  requireGit(site);
  const names = new Set([...BUILT_IN_VENDORS.map(({ name }) => name), ...Object.keys(vendorCommands)]);
  const agents = [...names].filter((name) => isInstalled(findVendor(name, vendorCommands).program, site));
  return { type: "findings", git: await plainGit(site.variables, site.cwd).run(["version"]), agents };
}

function requireGit(site: CallSite): void {
  if (!isInstalled("git", site)) throw new OmaError(`git is not installed there: PATH is ${site.variables.PATH}`);
}
