#!/usr/bin/env bash
# Usage: IMAGES=FOLDER TOOLS=FOLDER kubernetes.sh COMMAND...
# Runs COMMAND in the network and PID namespaces of a cluster of one node, with KUBECONFIG set. TOOLS holds etcd and
# Kubernetes' programs. Pods reach the node at 192.0.2.1, and nothing else.
# shellcheck source=scripts/engines/common.sh
. "$(dirname "$0")/common.sh"
isolate "$@"

# The cluster runs as unprivileged ids, because a kubelet that is really root rewrites the machine's sysctls and cgroups.
# Those ids may not be allowed into the checkout or the cache, so what they need is mounted in /mnt.
mount -t tmpfs -o mode=755 none /mnt
mkdir /mnt/{scripts,images,tools}
mount --bind "$(dirname "$0")" /mnt/scripts
mount --bind "$IMAGES" /mnt/images
mount --bind "$TOOLS" /mnt/tools
LOGS=/mnt/cluster
install -d -o 200000 $LOGS
export PATH=/mnt/tools/bin:$PATH KUBECONFIG=$LOGS/kubeconfig

unshare --user sleep infinity &
holder=$!
await sh -c "[ \$(readlink /proc/$holder/ns/user) != \$(readlink /proc/self/ns/user) ]"
for map in uid_map gid_map; do echo '0 200000 65536' >/proc/$holder/$map; done
nsenter --user --target $holder --setuid 0 --setgid 0 --wd=/ \
  unshare --net --mount --uts --ipc --pid --fork --mount-proc --kill-child bash /mnt/scripts/cluster.sh &
cluster=$!
await test -e $LOGS/ready
nsenter --net=/proc/$cluster/ns/net --pid=/proc/$cluster/ns/pid_for_children unshare --mount --mount-proc "$@" || exit
