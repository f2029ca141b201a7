# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Traffic that must be flushed when its device goes.
# shellcheck source=tests/guest/lib/teardown.sh
. "$TOP/tests/guest/lib/teardown.sh"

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

add_host() {
	echo a >"$STATE/hosts"
	wait_until 120 on r test ! -e /sys/class/net/to_b
	[[ ! -e /run/netns/b ]] || ip netns delete b
	net_add_host b
	lose_packets_to b
	add_device
}
