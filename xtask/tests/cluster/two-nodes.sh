#!/bin/sh
# Runs a Slurm cluster of two nodes, with its files in the folder $1, until stdin is closed.
# Start it as root in new network and process namespaces: it then listens on a loopback
# interface of its own, and its daemons end with it.
set -eu
home=$1
PATH=/usr/sbin:/usr/bin:/sbin:/bin
export SLURM_CONF="$home/slurm.conf"

ip link set lo up
# The resolver wants an address besides 127.0.0.1 before it answers for IPv4 at all.
ip address add 127.0.0.2/8 dev lo
mkdir -p "$home/state" "$home/cpu1" "$home/gpu1"

echo "NodeName=gpu1 Name=gpu File=/dev/zero" >"$home/gres.conf"
echo "CgroupPlugin=cgroup/v1" >"$home/cgroup.conf"
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$home/munge.sock
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/%n
SlurmctldPidFile=$home/controller.pid
SlurmdPidFile=$home/%n.pid
SlurmctldLogFile=$home/controller.log
SlurmdLogFile=$home/%n.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
KillWait=2
GresTypes=gpu
NodeName=cpu1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=2
NodeName=gpu1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=2 Gres=gpu:1 Features=fast
PartitionName=batch Nodes=cpu1,gpu1 Default=YES State=UP
PartitionName=debug Nodes=cpu1,gpu1 State=UP
END

mungekey --create --keyfile "$home/munge.key"
munged --force --socket "$home/munge.sock" --key-file "$home/munge.key" \
  --pid-file "$home/munge.pid" --log-file "$home/munge.log" --seed-file "$home/munge.seed"
slurmctld -c
slurmd -N cpu1
slurmd -N gpu1
for _ in $(seq 600); do
  if [ "$(sinfo --noheader --Node --partition batch --states idle | wc -l)" = 2 ]; then
    echo ready
    read -r _ || exit 0
  fi
  sleep 0.1
done
cat "$home"/*.log >&2
exit 1
