import { dirname } from "node:path";
import { RemoteProject } from "./project";

/**
 * A project whose runner is reached through an `ssh` that runs its command on this machine, with a home and a temporary
 * folder of its own. While `../host/down` exists, the host cannot be reached. With `records`, `../host/received` gets all
 * that the host is sent.
 */
export function withStandInSsh({ runner = {}, records = false, ...options } = {}) {
  const box = new RemoteProject({ ssh: "far", ...runner }, options);
  const host = `${box.root}/host`;
  for (const folder of ["home", "tmp", "bin"]) box.write(`../host/${folder}/.keep`, "");
  const variables = `HOME=${host}/home TMPDIR=${host}/tmp TEST_SANDBOX=${box.root}`;
  box.program(
    "ssh",
    `[ ! -e ${host}/down ] || { echo "ssh: connect to host far port 22: No route to host" >&2; exit 255; }
for line; do :; done
echo "Welcome to far"
cd ${host}/home
${records ? `tee -a ${host}/received |` : "exec"} env -i ${variables} PATH="\${HOST_PATH:-${host}/bin:${dirname(process.execPath)}:/usr/bin:/bin}" /bin/sh -c "$line"`,
  );
  return box;
}
