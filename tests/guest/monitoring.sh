# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# rdma_stat's summary, against known traffic and loss, and who may see which namespace.
# kernels: 6.12
# tier: full
# part: host
# guest: ICOUNT=1
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"
# shellcheck source=tests/guest/lib/monitoring.sh
. "$TOP/tests/guest/lib/monitoring.sh"

# start PATH-SETTING...: with no flow or count from an earlier case.
start() {
	MTU=1500 net_up
	devices_up
	net_path "$@"
}

setup() {
	modprobe sdr_rdma
}

test_both_ends_count_the_same_bytes() {
	start
	net_gro
	parameter min_lanes 2
	lock_code mds 8 2
	perftest ib_write_bw -s 100000 -n 100
	wait_until 60 all_peers_are idle
	# shellcheck disable=SC2016 # These variables are jq's.
	holds '[.devices[].peers[]] as [$a, $b] | $a.lanes == 2 and $a.parity_bytes > 2.5e6 and
		$a.sent_bytes == $b.received_bytes and $b.sent_bytes == $a.received_bytes and
		($a.sent_bytes - $a.parity_bytes | . > 10e6 and . < 12e6)' rdma_stat --json
	parameter min_lanes 1
}

# The controller's estimate is far above the rate. Headers add a tenth.
test_a_steady_load_and_then_none() {
	start rate=100 rtt=20
	lock_code none
	send_steadily 8M
	rdma_stat -s | tee "$STATE/table"
	grep -Eq '^- +sdr_a +10.0.2.1 +[0-9.]+ Mb/s .* application \(no more to send\)$' "$STATE/table"
	grep -Eq '^b +sdr_b +10.0.1.1 +[0-9.]+ kb/s +[0-9.]+ Mb/s .* peer ' "$STATE/table"
	holds '.summary[0] | .send_bps > 8e6 and .send_bps < 10e6 and .receive_bps < 1e5 and
		.rtt_ns > 20e6 and .rtt_ns < 40e6 and .loss == 0 and .code == "none"' rdma_stat -i 3s --json
	holds '.summary[0] | .receive_bps > 8e6 and .receive_bps < 10e6' on b rdma_stat -i 3s --json
	server_stop
	wait_until 20 all_peers_are idle
	holds '.summary | all(.send_bps == 0 and .receive_bps == 0)' rdma_stat --json
}

# A group of 4+2 fails to repair 8% of the losses.
test_loss_and_its_repair() {
	start rtt=20 loss=10
	lock_code none
	send_steadily 8M
	holds '.summary[0] | .loss > 0.08 and .loss < 0.12 and .resent > 0.08 and .resent < 0.14 and
		.rebuilt == 0 and .parity == 0' rdma_stat -i 5s --json
	lock_code mds 4 2
	rises b ec_recovered sleep 0.5
	holds '.summary[0] | .loss > 0.08 and .loss < 0.12 and [.code, .k, .m] == ["mds", 4, 2] and
		.parity > 0.3 and .parity < 0.4 and .rebuilt > 0.045 and .rebuilt < 0.08 and .resent < 0.02' \
		rdma_stat -i 5s --json
	rdma_stat
	server_stop
	wait_until 60 all_peers_are idle
	totals_match_the_ports
	parameter policy_mode auto
}

# send_without_end DEPTH: until server_stop.
send_without_end() {
	local load=(ib_send_bw -d @dev@ -x @gid@ -F -e -s 16384 -t "$1" -n 1000000)
	server_start b "${load[@]}"
	{ run_on a "${load[@]}" "$(addr b)" || true; } &>/dev/null &
	wait_until 60 has_sent 1000000
}

test_a_full_path_that_then_breaks() {
	start rate=10 rtt=20
	send_without_end 128
	holds '.summary[0] | (.limited_by | test("pacing|window")) and .send_bps > 8e6 and .send_bps < 11e6' \
		rdma_stat -i 3s --json
	net_path loss=100
	wait_until 20 all_peers_are silence -d sdr_a
	server_stop
	pkill -P $!
}

test_a_shallow_queue_is_the_limit_of_the_application() {
	start rate=100 rtt=40
	send_without_end 4
	holds '.summary[0] | .limited_by == "application" and .send_bps > 10e6 and .send_bps < 16e6' \
		rdma_stat -i 3s --json
	server_stop
	pkill -P $!
}

test_an_unshaped_path_leaves_the_cpu_as_the_limit() {
	start
	send_without_end 512
	wait_until 20 all_peers_are cpu -d sdr_a
	server_stop
	pkill -P $!
}

has_stalled() {
	rdma_stat -d sdr_a --json | jq -e '.summary[0] | .limited_by == "budget" and .send_bps < 1e5' >/dev/null
}

# Each of the hog's QPs has a traffic class, and so a flow, of its own.
test_flows_that_wait_to_pair_and_then_for_receives() {
	start loss=100
	hog_start 3
	all_peers_are pairing
	net_path
	wait_until 60 has_stalled
	# For longer than a QP waits before it probes.
	holds '(.summary | map([.flows, .limited_by])) == [[3, "budget"]] and
		[.devices[].peers[].limited_by] == ["budget", "budget", "budget"]' rdma_stat -d sdr_a -i 2s --json
	expect lines "$(rdma_stat -s | wc -l)" -eq 3
	expect series "$(rdma_stat --prometheus | grep -c 'limit="budget"} 1')" -eq 3
	expect "series that come twice" "$(rdma_stat --prometheus | sed 's/ [^ ]*$//' | sort | uniq -d)" = ''
	# Its QPs end while the budget still holds them.
	xargs kill <<<"$(pgrep -P "$HOG_PID" sdr_hog)"
	wait_until 20 all_peers_are idle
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

test_namespaces_in_shared_mode() {
	net_up
	net_add_host c
	devices_up
	each_sees_its_share
}

test_namespaces_in_exclusive_mode() {
	local host
	net_down
	wait_until 60 rdma system set netns exclusive
	net_up
	net_add_host c
	for host in a b c; do
		on $host rdma link add sdr_$host type sdr netdev eth_$host
	done
	expect "devices in the node's sysfs" "$(ls /sys/class/infiniband)" = sdr_a
	each_sees_its_share
	net_down
	wait_until 60 rdma system set netns shared
}
