# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Counters, tracepoints and the netlink family.
# kernels: 6.12 backports
# tier: quick
# part: host
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"
# shellcheck source=tests/guest/lib/monitoring.sh
. "$TOP/tests/guest/lib/monitoring.sh"

PORT=/sys/class/infiniband/sdr_a/ports/1
TRACING=/sys/kernel/tracing

setup() {
	net_up
	devices_up
}

test_each_counter_is_shown_everywhere_and_documented() {
	local documented
	# shellcheck disable=SC2016 # Markdown's backquotes.
	documented=$(sed -n '/^## Traffic/,/^## Tracepoints/s/^| `\([a-z_]*\)` |.*/\1/p' "$TOP/Documentation/counters.md" | sort)
	expect counters "$(wc -l <<<"$documented")" -gt 40
	expect sysfs "$(cd $PORT/counters && printf '%s\n' * | sort)" = "$documented"
	expect hw_counters "$(cd $PORT/hw_counters && printf '%s\n' * | grep -vx lifespan | sort)" = "$documented"
	expect "rdma statistic" "$(on b rdma -j statistic show link sdr_b/1 |
		jq -r '.[0] | del(.ifname, .ifindex, .port) | keys[]' | sort)" = "$documented"
	expect "files that are not one number" "$(cat $PORT/counters/* | grep -cvx '[0-9]\+' || true)" -eq 0
}

test_released_names_remain() {
	local name
	while read -r name; do
		[[ $name == \#* || -e $PORT/$name || -e /sys/module/sdr_rdma/$name ]] || fail "$name is gone"
	done <"$TOP/tests/released/names.txt"
}

test_port_counters_count_packets_and_words() {
	counts a port_rcv_packets 10 counts a port_rcv_data 2500 \
		on b sdr_packets data "$(addr a)" --size 1000 --count 10 --batch
	counts a port_xmit_packets 1 counts a port_xmit_data 6 on b sdr_packets echo "$(addr a)"
	expect "rdma statistic" "$(statistic a port_rcv_data)" -eq "$(<$PORT/counters/port_rcv_data)"
}

resend_is_traced() {
	grep -q 'sdr_repair: .* by=sack' $TRACING/trace
}

test_tracepoints() {
	[[ -e $TRACING/trace ]] || mount -t tracefs none $TRACING
	echo 1 >$TRACING/events/sdr_rdma/enable
	on b sdr_packets bad-header "$(addr a)"
	net_path rtt=10 loss=10
	lock_code none
	repeat_until resend_is_traced transfer
	lock_code mds
	rises b ec_recovered transfer
	echo 0 >$TRACING/events/sdr_rdma/enable
	cp $TRACING/trace "$STATE/trace"
	local line
	for line in 'sdr_drop: device=sdr_a reason=header_crc' \
		'sdr_loss: device=sdr_a peer=::ffff:10.0.2.1 txn=' \
		'sdr_repair: .* by=sack' 'sdr_repair: .* by=parity' \
		'sdr_policy: device=sdr_a .* from=none to=mds loss_ppm=[0-9]* reason=.'; do
		grep -q "$line" "$STATE/trace" || fail "no trace line like '$line'"
	done
}

test_netlink_shows_only_its_own_namespace_to_anyone() {
	local shown
	shown=$(on b setpriv --reuid 65534 rdma_stat --json)
	[[ $shown == *sdr_b*10.0.1.1* || $shown == *10.0.1.1*sdr_b* ]] || fail "no device or flow in: $shown"
	[[ $shown != *sdr_a* ]] || fail "another namespace's device is in: $shown"
	holds '[.devices[].device, .summary[].device] | unique == ["sdr_b"]' on b rdma_stat --json
	holds '[.devices[].device, .summary[].device] | unique == ["sdr_a"]' unprivileged rdma_stat --json
}

# The flows and their losses are those of the tracepoints' case.
test_root_on_the_node_sees_totals_that_match_the_ports() {
	wait_until 60 all_peers_are idle
	holds '[.summary[] | [.netns, .device, .peer, .send_bps]] ==
		[[null, "sdr_a", "10.0.2.1", 0], ["b", "sdr_b", "10.0.1.1", 0]]' rdma_stat --json
	totals_match_the_ports
}
