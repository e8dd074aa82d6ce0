# shellcheck shell=bash
# Starts Slurm in the current folder, with two nodes that both use this machine's first two cores. Two harmless devices
# stand in for the GPUs of each.

# await WHAT COMMAND...: repeats the command until it succeeds.
await() {
    local deadline=$((SECONDS + 90))
    until "${@:2}"; do
        ((SECONDS < deadline)) || fail "gave up waiting for $1"
        sleep 0.1
    done
}

nodes_are_idle() {
    [[ $(sinfo --noheader --format='%D %t' 2>/dev/null) == '2 idle' ]]
}

# A node has its own name, and its own file on which runs claim its cores.
start_node() {
    mkdir "spool-$1"
    cat /sys/devices/system/cpu/online >"online-$1"
    unshare --uts --mount sh -c \
        "hostname $1 && mount --bind online-$1 /sys/devices/system/cpu/online && exec slurmd -D -N $1" &>"$1.log" &
}

ip link set lo up
ip address add 127.0.0.2/8 dev lo # With 127.0.0.1 alone, getaddrinfo takes the machine to have no IPv4.
echo "127.0.0.1 localhost n1 n2 $HOSTNAME ${HOSTNAME%%.*}" >hosts
mount --bind hosts /etc/hosts # Only in this namespace.
export SLURM_CONF=$PWD/slurm.conf
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp

# A requeued job waits until its credential has expired, which takes two minutes by default.
cat >slurm.conf <<END
ClusterName=local
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$PWD/munge.sock,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool-%n
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/%n.pid
TmpFS=$PWD/spool-%n
GresTypes=gpu
NodeName=DEFAULT CPUs=2 Sockets=1 CoresPerSocket=2 ThreadsPerCore=1 RealMemory=2048 Gres=gpu:2
NodeName=n1 Port=6821
NodeName=n2 Port=6822
PartitionName=main Nodes=ALL Default=YES
END
printf 'Name=gpu File=/dev/%s\n' zero full >gres.conf
mkdir state

mungekey --create --keyfile="$PWD/munge.key"
munged --foreground --key-file="$PWD/munge.key" --socket="$PWD/munge.sock" --pid-file="$PWD/munge.pid" \
    --seed-file="$PWD/munge.seed" &>munged.log &
await munged test -S munge.sock
slurmctld -D &>slurmctld.log &
start_node n1
start_node n2
await "the nodes" nodes_are_idle
