# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Runs fio on an NVMe-oF disk. Linux keeps both ends in the initial namespace, so each has a guest: rank 0
# holds the target, a, and the router; rank 1 is the initiator, b. fio.sh has the settings.
# shellcheck source=tests/bench/guest/lib/fio.sh
. "$(dirname "${BASH_SOURCE[0]}")/fio.sh"
enter_guest two
RANK=$1
# shellcheck source=tests/guest/lib/meet.sh
. "$TOP/tests/guest/lib/meet.sh"
# shellcheck source=tests/guest/lib/nvme.sh
. "$TOP/tests/guest/lib/nvme.sh"

readonly HOSTS=(a b) DISK=/dev/shm/disk
readonly HOST=${HOSTS[RANK]}
# An RDMA queue has at most so many entries, and a controller has a queue for each CPU.
readonly QUEUE=256

# The wire between the guests takes the place of the veth between the router and b.
router_up() {
	net_up
	ip -n r link delete to_b
	ip netns delete b
	ip link set eth0 netns r name to_b up
	ip -n r address add 10.0.2.254/24 dev to_b
	ip -n r neighbour replace 10.0.2.1 lladdr 02:00:00:00:00:02 dev to_b
	job_path "$LOSS"
	modprobe loop
	truncate -s "${DISK_MIB}M" $DISK
	losetup /dev/loop0 $DISK
	sdr-rdma key export >"$SHARED/key"
}

initiator_up() {
	ip link set eth0 name eth_b up
	ip address add 10.0.2.1/24 dev eth_b
	ip neighbour replace 10.0.2.254 lladdr 02:00:00:00:00:01 dev eth_b
	ip route add default via 10.0.2.254
	sdr-rdma key import <"$SHARED/key" >/dev/null
}

# fresh_device PEER: it knows nothing of the path.
fresh_device() {
	sdr-rdma down >/dev/null
	[[ $1 != sdr ]] || sdr-rdma up "eth_$HOST" >/dev/null
}

# step: both guests come to each of these in the same order.
step() {
	echo >>"$STATE/steps"
	meet "step-$(wc -l <"$STATE/steps")"
}

serve() {
	local host
	server_prepare /dev/loop0 "$2" "$3"
	for host in a b; do
		tc -n r qdisc change dev "to_$host" root netem limit 1000000 delay $((RTT * 500))us loss "$5%"
	done
	target_up "$(transport "$1")" /dev/loop0 max_queue_size=$QUEUE
	step
	step
	target_down
	server_check /dev/loop0 "$2" "$3" "$(<"$SHARED/result")"
	cat "$SHARED/result"
}

# A depth beyond one queue takes more controllers, which share the commands in turn. The kernel is
# asked directly, since nvme-cli 2.3 ignores --duplicate-connect.
use() {
	local entries
	step
	for ((entries = 0; entries < $4; entries += QUEUE - 1)); do
		echo "transport=$(transport "$1"),traddr=$(addr a 4),trsvcid=4420,nqn=$NQN,queue_size=$QUEUE,duplicate_connect" \
			>/dev/nvme-fabrics
	done
	wait_until 30 namespace_path >/dev/null
	client_work "$(namespace_path)" "${@:2:3}" >"$SHARED/result"
	nvme disconnect --nqn "$NQN" >/dev/null
	step
}

remote_work() {
	fresh_device "$1"
	if ((RANK == 0)); then serve "$@"; else use "$@"; fi
}

modprobe sdr_rdma
modprobe nvme-core iopolicy=round-robin
modprobe -a nvme-rdma nvme-tcp
only 0 router_up
step
only 1 initiator_up
ethtool -K "eth_$HOST" tx-udp-segmentation off >/dev/null
sysctl -qw net.ipv4.tcp_{r,w}mem="$TCP_BUFFERS"
# The target has checked the data, so the figures are its to give.
((RANK == 0)) || figure() { :; }
for peer in $(peers sdr bbr cubic); do
	tune_tcp "$peer" "$HOST"
	all_work "$peer"
done
