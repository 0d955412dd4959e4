// Kubernetes. A Job holds a pod open, and `kubectl exec` carries the stream: attaching would copy it into the pod's log.
import type { Address } from "../../journal/remote";
import { type Client, type Engine, type JobIdentity, option, type Sighting } from "./engine";
import { jobManifest, MARKER_LABEL, underHolder } from "./kubernetes-job";

/** What a container waits for in vain. */
const HOPELESS = /ErrImage|ImagePullBackOff|InvalidImageName|CreateContainer|RunContainerError/;
/** An autoscaler looks at waiting pods every 10 seconds. */
const AUTOSCALER_PATIENCE_MS = 20_000;
/** Events cost a further request, so they are read only for a job that is late. */
const POD_PATIENCE_MS = 2000;

interface Explained {
  reason?: string;
  message?: string;
}

interface Pod {
  metadata: { name: string };
  status: Explained & {
    phase: string;
    conditions?: Explained[];
    containerStatuses?: { state: { waiting?: Explained; terminated?: Explained } }[];
  };
}

export const kubernetes: Engine = {
  variables: ["KUBECONFIG"],

  async locate(client, runner) {
    const wanted = runner.kubernetes;
    const view = ["kubectl", ...option("context", wanted?.context), "config", "view", "--output=json"];
    const config = JSON.parse(await client.ask(view));
    // In a pod there may be no context: kubectl then uses the pod's service account and namespace.
    const context: string | undefined = wanted?.context ?? (config["current-context"] || undefined);
    const entry = config.contexts?.find(({ name }: { name: string }) => name === context);
    const place = { context, namespace: wanted?.namespace ?? (entry && (entry.context.namespace || "default")) };
    await client.ask([...kubectl(place), "get", "jobs", `--selector=${MARKER_LABEL}=none`, "--output=name"]);
    return place;
  },

  async create(client, job) {
    const manifest = JSON.stringify(jobManifest(job));
    await client.ask([...kubectl(job.address), "create", "--validate=false", "--filename=-"], manifest);
  },

  connect: ({ address, name, command }) => [
    ...kubectl(address),
    ...["exec", "--stdin", "--quiet", "--container=oma", `job/${name}`, "--"],
    ...underHolder(command),
  ],

  async find(client, job, waitedMs) {
    const [pod] = await get<Pod>(client, job, "pods", `--selector=${MARKER_LABEL}=${job.marker}`);
    if (pod) return judgePod(client, job, pod, waitedMs);
    if (waitedMs < POD_PATIENCE_MS) return { state: "queued" };
    const jobs = await get(client, job, "jobs", `--selector=${MARKER_LABEL}=${job.marker}`);
    if (jobs.length === 0) return { state: "failed", detail: "its Job was deleted" };
    const detail = (await eventsOf(client, job, job.name)).findLast(({ reason }) => reason === "FailedCreate")?.message;
    return detail && !detail.includes("exceeded quota") ? { state: "failed", detail } : { state: "queued", detail };
  },

  async end(client, { address, marker }) {
    const ours = ["jobs,pods", `--selector=${MARKER_LABEL}=${marker}`, "--output=name"];
    // A pod stays in sight until its node has confirmed that it is gone.
    if ((await client.ask([...kubectl(address), "get", ...ours])).trim() === "") return true;
    await client.ask([...kubectl(address), "delete", ...ours, "--wait=false", "--ignore-not-found"]);
    return false;
  },
};

async function judgePod(
  client: Client,
  job: JobIdentity,
  { metadata, status }: Pod,
  waitedMs: number,
): Promise<Sighting> {
  if (status.phase === "Running") return { state: "started" };
  const { waiting, terminated } = status.containerStatuses?.[0]?.state ?? {};
  if (status.phase !== "Pending") return { state: "failed", detail: explain(status.reason ? status : terminated) };
  if (HOPELESS.test(waiting?.reason ?? "")) return { state: "failed", detail: explain(waiting) };

  const detail = status.conditions?.find(({ reason }) => reason === "Unschedulable")?.message;
  // The scheduler's way of saying that no node would do even if it were empty.
  const fitsNowhere = /preemption: 0\/(\d+) nodes are available: \1 Preemption is not helpful/.test(detail ?? "");
  if (!fitsNowhere || waitedMs < AUTOSCALER_PATIENCE_MS) return { state: "queued", detail };
  const events = await eventsOf(client, job, metadata.name);
  const isNodeComing = events.some(({ reason }) => reason === "TriggeredScaleUp" || reason === "Nominated");
  return isNodeComing ? { state: "queued", detail } : { state: "failed", detail: `no node can run the pod: ${detail}` };
}

function explain({ reason = "the pod has ended", message }: Explained = {}): string {
  return message ? `${reason}: ${message}` : reason;
}

function eventsOf(client: Client, job: JobIdentity, name: string): Promise<Explained[]> {
  return get(client, job, "events", `--field-selector=involvedObject.name=${name}`);
}

async function get<Item>(client: Client, { address }: JobIdentity, kind: string, selector: string): Promise<Item[]> {
  return JSON.parse(await client.ask([...kubectl(address), "get", kind, selector, "--output=json"])).items;
}

function kubectl({ context, namespace }: Pick<Address, "context" | "namespace">): string[] {
  return ["kubectl", ...option("context", context), ...option("namespace", namespace)];
}
