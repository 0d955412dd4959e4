// The Job that holds a pod open for one remote oma. It holds nothing of the task.
import { HANDOVER_MS } from "../link/to-host";
import type { JobOrder } from "./engine";

export const MARKER_LABEL = "oma.marker";

const PID_FILE = "/tmp/oma.pid";
/** Long enough to read why a pod failed. */
const KEPT_SECONDS = 5;
const MIN_CONNECT_SECONDS = 15;

/** The pod's first process. It waits `$0` seconds for the oma to start, passes TERM on to it, and ends when it has. */
const HOLDER = `pid=; trap '[ -n "$pid" ] && kill "$pid" || exit 0' TERM
left=$0
until [ -s ${PID_FILE} ]; do [ $((left -= 1)) -ge 0 ] || exit 1; sleep 1 & wait $!; done
read -r pid <${PID_FILE}
while kill -0 "$pid" 2>/dev/null; do sleep 0.2 & wait $!; done`;

/** Makes `command` known to the pod's first process. */
export function underHolder(command: string[]): string[] {
  return ["/bin/sh", "-c", `echo $$ >${PID_FILE}; exec "$@"`, "oma", ...command];
}

export function jobManifest({ name, marker, runner, silenceMs, graceMs, backstopSeconds }: JobOrder): object {
  const { image, cpus, memory_mb, service_account, node_selector } = runner.kubernetes ?? {};
  const labels = { [MARKER_LABEL]: marker, "app.kubernetes.io/managed-by": "oma" };
  const amounts = { cpu: cpus && `${Math.ceil(cpus * 1000)}m`, memory: memory_mb && `${memory_mb}Mi` };
  const connectSeconds = Math.max(MIN_CONNECT_SECONDS, Math.ceil(silenceMs / 1000));
  const container = {
    name: "oma",
    image,
    // Kubernetes would read `$(NAME)` as a variable, and `$$` as one dollar.
    command: ["/bin/sh", "-c", HOLDER.replaceAll("$", () => "$$"), String(connectSeconds)],
    resources: { requests: amounts, limits: amounts },
    securityContext: { allowPrivilegeEscalation: false },
  };
  const pod = {
    restartPolicy: "Never",
    terminationGracePeriodSeconds: Math.ceil((graceMs + HANDOVER_MS) / 1000),
    serviceAccountName: service_account,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    nodeSelector: node_selector,
    containers: [container],
  };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name, labels },
    spec: {
      // Retries are the session's to admit.
      backoffLimit: 0,
      activeDeadlineSeconds: backstopSeconds,
      ttlSecondsAfterFinished: KEPT_SECONDS,
      template: { metadata: { labels }, spec: pod },
    },
  };
}
