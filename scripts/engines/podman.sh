#!/usr/bin/env bash
# Usage: IMAGES=FOLDER podman.sh COMMAND...
# Runs COMMAND where `podman` works, and `docker` through Podman's API service, with the images in FOLDER loaded.
# shellcheck source=scripts/engines/common.sh
. "$(dirname "$0")/common.sh"
isolate "$@"
# crun refuses a mix of cgroup v1 and v2 even when told to use none. These mounts are private to this namespace.
for folder in /var/lib /sys/fs/cgroup /dev/shm; do mount -t tmpfs none $folder; done
LOGS=/run
export CONTAINERS_CONF=/run/containers.conf DOCKER_HOST=unix:///run/podman.sock
cat >$CONTAINERS_CONF <<END
[containers]
cgroups = "disabled"
netns = "host"
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
default_sysctls = []
[engine]
runtime = "crun"
cgroup_manager = "cgroupfs"
events_logger = "file"
END
for image in "$IMAGES"/*.tar; do podman load --quiet --input "$image" >/dev/null; done
podman system service --time 0 $DOCKER_HOST >$LOGS/service.log 2>&1 &
await test -S /run/podman.sock
"$@" || exit
