# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# NVMe over Fabrics. Linux keeps both host and target in the initial namespace, so both use the
# device of a, and the delay and loss are on the loopback interface that their packets cross.
# kernels: 6.12 backports
# tier: full
# part: storage

# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"
# shellcheck source=tests/guest/lib/nvme.sh
. "$TOP/tests/guest/lib/nvme.sh"

DISK=/run/nvme-disk

setup() {
	net_up
	devices_up
	modprobe loop
	truncate -s "$(amount 8 64)M" $DISK
	target_up rdma "$(losetup --find --show $DISK)"

	# tbf cuts GSO batches up, so that netem loses single packets of at most 9000 bytes.
	ip link set lo mtu 9000
	tc qdisc add dev lo root handle 1: tbf rate 100gbit burst 18100 peakrate 200gbit mtu 9100 limit 64m
	tc qdisc add dev lo parent 1: handle 2: netem limit 100000 delay 12500us loss 1%
}

test_discover() {
	local before i log
	before=$(objects)
	for ((i = 0; i < $(amount 3 20); i++)); do
		log=$(fabric rdma discover)
		[[ $log == *"subnqn:  $NQN"* ]] || fail "discovery $i said: $log"
	done
	# The core keeps a pool of completion queues for later connections.
	wait_until 30 same_objects_but_cqs "$before"
}

same_objects_but_cqs() {
	[[ $(objects | sed -E 's/ cq [0-9]+//') == "$(sed -E 's/ cq [0-9]+//' <<<"$1")" ]]
}

# verified_io MIB FIO-ARGUMENT...: writes that much, then reads it back and checks it.
verified_io() {
	local mib=$1
	shift
	carries a $((2 * mib << 20)) fio --name verify --filename "$(namespace_path)" --direct 1 \
		--ioengine libaio --size "${mib}M" --verify crc32c --verify_fatal 1 --verify_state_save 0 \
		--output "$STATE/fio.log" "$@"
}

test_fio_verify() {
	fabric rdma connect --nqn "$NQN"
	wait_until 30 namespace_path
	# Small writes travel inside the command; larger ones are READ through a registered region.
	verified_io "$(amount 2 16)" --rw randwrite --bs 4k --iodepth 64
	verified_io "$(amount 8 64)" --rw randwrite --bs 128k --iodepth 32
	verified_io "$(amount 8 64)" --rw write --bs 1M --iodepth 8
	cmp $DISK "$(namespace_path)"
	expect "packets lost" "$(tc -s -j qdisc show dev lo | jq '.[1].drops')" -gt 0
	expect "controller resets" "$(dmesg | grep -c 'nvme.*error recovery')" -eq 0
}

test_device_removal_under_a_controller() {
	namespace_path
	devices_down
	expect "controllers" "$(find /sys/class/nvme -mindepth 1 | wc -l)" -eq 0
}

test_target_removal() {
	target_down
	losetup --detach-all
	rm $DISK
	tc qdisc delete dev lo root
	ip link set lo mtu 65536
	modprobe -r nvmet-rdma nvme-rdma
}
