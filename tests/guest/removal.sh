# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Links, devices and the module vanish under traffic. The guest fails on any warning or leak.
# kernels: debug
# tier: quick
# shellcheck source=tests/guest/lib/teardown.sh
. "$TOP/tests/guest/lib/teardown.sh"

setup() {
	coded_network_up
}

test_link_flaps() {
	local round traffic
	with_ports sdr_verify --messages 8 --seconds 3600 mixed >"$STATE/verify.log" 2>&1 &
	traffic=$!
	for ((round = 0; round < VERBS_ROUNDS; round++)); do
		wait_until 200 counter_is_at_least a placed_direct_bytes $(($(counter a placed_direct_bytes) + 1))
		# The router's end goes down, so a keeps its addresses and routes.
		on r ip -batch - <<-END
			link set to_a down
			link set to_a up
			neighbour replace $(addr a 4) lladdr 02:00:00:00:01:01 dev to_a
		END
	done
	wait_until 200 counter_is_at_least a placed_direct_bytes $(($(counter a placed_direct_bytes) + 1))
	pkill -P "$traffic" || fail "the traffic ended: $(<"$STATE/verify.log")"
	wait "$traffic" || true
}

hear() {
	local word
	read -r word <&"${WITNESS[0]}"
	expect "the witness" "$word" = "$1"
}

# removals REMOVE RESTORE: two commands, around traffic that must be flushed.
removals() {
	local round input
	coproc WITNESS { exec sdr_witness; }
	for ((round = 0; round < VERBS_ROUNDS; round++)); do
		echo "sdr_a:$(gid_index a) sdr_b:$(gid_index b)" >&"${WITNESS[1]}"
		hear running
		"$1"
		hear flushed
		wait_until 120 test ! -e /sys/class/infiniband/sdr_b
		"$2"
		wait_until 60 device_is_ready b
	done
	input=${WITNESS[1]}
	exec {input}>&-
	wait $!
}

add_device() {
	on b rdma link add sdr_b type sdr netdev eth_b
}

delete_device() {
	rdma link delete sdr_b
}

test_device_is_deleted() {
	removals delete_device add_device
}

add_host() {
	echo a >"$STATE/hosts"
	wait_until 120 on r test ! -e /sys/class/net/to_b
	[[ ! -e /run/netns/b ]] || ip netns delete b
	net_add_host b
	lose_packets_to b
	add_device
}

delete_interface() {
	on b ip link delete eth_b
}

test_interface_is_deleted() {
	removals delete_interface add_host
}

delete_namespace() {
	ip netns delete b
}

test_namespace_is_deleted() {
	removals delete_namespace add_host
}

unload() {
	modprobe -r sdr_rdma
}

load() {
	modprobe sdr_rdma initial_mode=mds
	rdma link add sdr_a type sdr netdev eth_a
	add_device
	wait_until 60 device_is_ready a
}

test_module_is_unloaded() {
	removals unload load
}
