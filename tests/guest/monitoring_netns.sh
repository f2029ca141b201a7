# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Who sees which network namespace in rdma_stat.
# kernels: 6.12
# tier: full
# part: host
# shellcheck source=tests/guest/lib/monitoring.sh
. "$TOP/tests/guest/lib/monitoring.sh"

setup() {
	modprobe -a sdr_rdma ib_uverbs rdma_ucm
}

# each_sees_its_share: for hosts a and b with flows between them, and c with a port that is down.
each_sees_its_share() {
	local shown='[.devices[] | [.netns, .device, .state, [.peers[].peer]]]' inode
	local a='"sdr_a", "active", ["10.0.2.1"]' b='"sdr_b", "active", ["10.0.1.1"]'
	on c ip link set eth_c down
	send_steadily 4M
	holds "$shown == [[null, $a], [\"b\", $b], [\"c\", \"sdr_c\", \"down\", []]]" rdma_stat --json
	holds '[.qps[] | [.netns, .device]] | sort == [[null, "sdr_a"], ["b", "sdr_b"]]' rdma_stat -q --json
	holds "$shown == [[\"b\", $b]]" rdma_stat -d sdr_b --json

	holds "$shown == [[null, $b]]" on b rdma_stat --json
	holds '.summary == [] and [.devices[].device] == ["sdr_c"]' on c rdma_stat --json
	holds '.qps == []' on c rdma_stat -q --json
	holds "$shown == [[null, $a]]" unprivileged rdma_stat --json
	holds "$shown == [[null, $a]]" setpriv --bounding-set -net_admin rdma_stat --json
	holds "$shown == [[null, $a]]" unshare --map-root-user rdma_stat --json
	holds '[.devices[].device] == ["sdr_a"]' sdr-rdma status --json
	holds '.device == "sdr_a"' rdma_perf -T ec_stats -n 1 --json
	server_stop

	# Only a mount elsewhere keeps c, with no name and no process.
	inode=$(stat -c %i /run/netns/c)
	touch /run/held
	mount --bind /run/netns/c /run/held
	ip netns delete c
	holds "[.devices[].netns] == [null, \"b\", \"net:[$inode]\"]" rdma_stat --json
	umount /run/held
	wait_until 60 has_devices 2
	sed -i /c/d "$STATE/hosts"
}

has_devices() {
	(($(rdma_stat -i 10ms --json | jq '.devices | length') == $1))
}

test_namespaces_in_exclusive_mode() {
	local host
	wait_until 120 rdma system set netns exclusive
	net_up
	net_add_host c
	for host in a b c; do
		on $host rdma link add sdr_$host type sdr netdev eth_$host
	done
	expect "devices in the node's sysfs" "$(ls /sys/class/infiniband)" = sdr_a
	each_sees_its_share
	net_down
	wait_until 120 rdma system set netns shared
}

test_namespaces_in_shared_mode() {
	net_up
	net_add_host c
	devices_up
	each_sees_its_share
}
