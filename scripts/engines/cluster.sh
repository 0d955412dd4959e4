#!/usr/bin/env bash
# The Kubernetes cluster that kubernetes.sh starts, in its own user, network, mount and PID namespaces.
# shellcheck source=scripts/engines/common.sh
. "$(dirname "$0")/common.sh"
for folder in /run /var/lib /var/log /tmp; do mount -t tmpfs none $folder; done
mount --make-rshared /
hostname n1
ip link set lo up
ip link add v0 type veth peer name v1
ip addr add 192.0.2.1/24 dev v0
for end in v0 v1; do ip link set $end up; done
LOGS=/mnt/cluster state=/run/k8s
mkdir -p $state/cni
export HOME=$state TMPDIR=/tmp

# The user `oma` may do nothing until a test gives it a role.
printf '%s\n' dummy,admin,1,system:masters limited,oma,2 >$state/tokens.csv
cat >"$KUBECONFIG" <<END
apiVersion: v1
kind: Config
current-context: admin
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", insecure-skip-tls-verify: true}}]
users: [{name: admin, user: {token: dummy}}, {name: oma, user: {token: limited}}]
contexts: [{name: admin, context: {cluster: test, user: admin}}, {name: limited, context: {cluster: test, user: oma}}]
END
openssl genrsa -out $state/sa.key 2048 2>/dev/null
etcd --data-dir $state/etcd --unsafe-no-fsync >$LOGS/etcd.log 2>&1 &
kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=$state/certs --token-auth-file=$state/tokens.csv \
  --authorization-mode=RBAC --service-account-key-file=$state/sa.key --service-account-signing-key-file=$state/sa.key \
  --service-account-issuer=test --service-cluster-ip-range=192.0.2.128/25 --advertise-address=192.0.2.1 \
  --kubelet-preferred-address-types=InternalIP >$LOGS/apiserver.log 2>&1 &

printf '#!/bin/sh\nexec crun --cgroup-manager=disabled "$@"\n' >$state/runtime
chmod +x $state/runtime
cat >$state/cni/10.conf <<END
{"cniVersion": "0.4.0", "name": "pods", "type": "ptp",
 "ipam": {"type": "host-local", "subnet": "198.51.100.0/24", "routes": [{"dst": "192.0.2.1/32"}]}}
END
cat >$state/containerd.toml <<END
version = 2
root = "$state/root"
state = "$state/state"
disabled_plugins = ["io.containerd.internal.v1.opt"]
grpc.address = "$state/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/bare:1"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$state/cni" }
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "native"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { BinaryName = "$state/runtime" }
END
# crun refuses a mix of cgroup v1 and v2 even when told to use none, and the kubelet must still see them.
unshare --mount --propagation slave sh -c "mount -t tmpfs none /sys/fs/cgroup; exec containerd -c $state/containerd.toml" \
  >$LOGS/containerd.log 2>&1 &
await test -S $state/containerd.sock
for image in /mnt/images/*.tar; do await ctr -a $state/containerd.sock -n k8s.io images import --snapshotter native "$image"; done

await kubectl get --raw /readyz
kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
  --service-account-private-key-file $state/sa.key >$LOGS/controller.log 2>&1 &
kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 >$LOGS/scheduler.log 2>&1 &
cat >$state/kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$state/containerd.sock
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
resolvConf: ""
featureGates: {KubeletInUserNamespace: true}
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
volumePluginDir: $state/volumes
END
kubelet --config $state/kubelet.yaml --kubeconfig "$KUBECONFIG" --node-ip 192.0.2.1 >$LOGS/kubelet.log 2>&1 &
await kubectl wait --for=condition=Ready node/n1 --timeout=1s
await kubectl get serviceaccount default
await kubectl get configmap kube-root-ca.crt
touch $LOGS/ready
wait
