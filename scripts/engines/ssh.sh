#!/usr/bin/env bash
# Usage: ssh.sh COMMAND...
# Runs COMMAND where `ssh far` reaches an sshd on loopback, and `ssh nowhere` reaches nothing.
# shellcheck source=scripts/engines/common.sh
. "$(dirname "$0")/common.sh"
isolate "$@"
make_home
LOGS=/run keys=/run/home/.ssh
mkdir /run/sshd
for key in host id_ed25519; do ssh-keygen -q -t ed25519 -N '' -f $keys/$key; done
cp $keys/id_ed25519.pub $keys/authorized_keys
echo "[127.0.0.1]:2222 $(cat $keys/host.pub)" >$keys/known_hosts
printf 'Host far\n Hostname 127.0.0.1\n Port 2222\nHost nowhere\n Hostname 127.0.0.1\n Port 2223\n' >$keys/config
cat >/run/sshd.conf <<END
ListenAddress 127.0.0.1:2222
HostKey $keys/host
PidFile none
SetEnv PATH=$job_path TMPDIR=/run/job-tmp
END
"$(command -v sshd)" -D -f /run/sshd.conf -E $LOGS/sshd.log &
await ssh -o BatchMode=yes far true
"$@" || exit
