#!/usr/bin/env bash
# Usage: slurm.sh COMMAND...
# Runs COMMAND beside a Slurm cluster of two nodes with two CPUs each. Jobs in its partition `short` get one minute.
# shellcheck source=scripts/engines/common.sh
. "$(dirname "$0")/common.sh"
isolate "$@"
make_home
hostname localhost
# Slurm resolves no name until some interface other than loopback has an address.
ip link add v0 type veth peer name v1
ip addr add 192.0.2.1/32 dev v0
ip link set v0 up
LOGS=/run/slurm
mkdir -p /run/munge $LOGS/{state,n1,n2}
export SLURM_CONF=$LOGS/slurm.conf
cat >$SLURM_CONF <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
StateSaveLocation=$LOGS/state
SlurmdSpoolDir=$LOGS/%n
SlurmdPidFile=$LOGS/%n.pid
SlurmctldPidFile=$LOGS/ctl.pid
SlurmctldLogFile=$LOGS/ctl.log
SlurmdLogFile=$LOGS/%n.log
ReturnToService=2
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=2 RealMemory=1024
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=2 RealMemory=1024
PartitionName=main Nodes=n1,n2 Default=YES State=UP
PartitionName=short Nodes=n1,n2 MaxTime=1 State=UP
END
(umask 077; head -c 1024 /dev/urandom >$LOGS/key)
munged --force --key-file=$LOGS/key --log-file=$LOGS/munge.log --pid-file=$LOGS/munge.pid --seed-file=$LOGS/seed 2>/dev/null
slurmctld -c
slurmd -N n1
slurmd -N n2
await sh -c 'sinfo --noheader --partition=main --states=idle --format=%D | grep -qx 2'
"$@" || exit
