# shellcheck shell=bash
# What the engines' scripts share. Each starts its engine in namespaces of its own, where it reaches no network, runs a
# command beside it, and leaves nothing behind. None uses cgroups, so none enforces a limit on CPU or memory.
set -eu
PATH=$PATH:/usr/sbin:/sbin

# Starts the calling script again as the first process of new namespaces, which end with it.
isolate() {
  [ $$ = 1 ] || exec unshare --net --mount --uts --pid --fork --mount-proc --kill-child "$0" "$@"
  ip link set lo up
  mount -t tmpfs -o mode=755 none /run
}

# Gives root a home that is not this machine's, with Node on its PATH. sshd and Slurm both look in /etc/passwd for it.
make_home() {
  mkdir -p /run/home/.ssh /run/job-tmp
  sed 's#^root:.*#root:*:0:0::/run/home:/bin/sh#' /etc/passwd >/run/passwd
  mount --bind /run/passwd /etc/passwd
  job_path=$(dirname "$(command -v node)"):/usr/bin:/bin
  echo "export PATH=$job_path TMPDIR=/run/job-tmp" >/run/home/.profile
}

# Repeats a command until it succeeds. If that takes too long, it shows the ends of the logs in $LOGS, and fails.
await() {
  until "$@" >/dev/null 2>&1; do
    [ $SECONDS -lt 240 ] || { echo "gave up on: $*"; tail -n 5 "$LOGS"/*.log; exit 1; } >&2
    sleep 0.2
  done
}
