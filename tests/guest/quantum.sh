# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# No call into the module runs for more than 500,000 instructions with bottom halves disabled. This
# guest's clock counts instructions, so a microsecond is 1,000 of them on any host.
# kernels: 6.12
# tier: quick
# part: device
# guest: ICOUNT=0
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

readonly tracing=/sys/kernel/tracing least_us=30
# Each of these is a whole call.
readonly calls='take_datagrams take_waiting timer_expired sdr_lane_work sdr_lane_free sdr_host_fini sdr_ring_move'
# A verb runs one of these under the QP's lock, and then sdr_qp_unlock_and_send().
readonly verbs='sdr_vqp_kick sdr_vqp_fail sdr_qp_configure sdr_qp_reset'

setup() {
	local name
	net_up
	devices_up
	[[ -e $tracing/trace ]] || mount -t tracefs none $tracing
	for name in $calls $verbs sdr_qp_unlock_and_send; do
		echo "$name:mod:sdr_rdma" >>$tracing/set_ftrace_filter
	done
	echo free_pcppages_bulk >>$tracing/set_ftrace_filter
	echo $least_us >$tracing/tracing_thresh
	echo 16384 >$tracing/buffer_size_kb
	echo function_graph >$tracing/current_tracer
}

# bounded COMMAND...: now and then, the page allocator drains its lists in bulk, for
# whichever caller finds that due. That is not the module's work, and is shown apart.
bounded() {
	local longest
	: >$tracing/trace
	"$@"
	longest=$(awk -v verbs=" $verbs " -v least=$least_us '
		match($0, /[0-9.]+ us/) {
			us = substr($0, RSTART) + 0
			name = substr($0, index($0, "/* ") + 3)
			sub(/ .*/, "", name)
			if (name ~ /pcp/) {
				if ($0 ~ /\|    /) allocator += us
				next
			}
			if (us > raw) raw = us
			us -= allocator
			if ($0 !~ /\|    /) allocator = 0
			if (name == "sdr_qp_unlock_and_send") us += before
			before = index(verbs, " " name " ") ? us : least
			if (us > most) { most = us; where = name }
		}
		END { printf "%d %s (with the page allocator, %d)", most * 1000, where, raw * 1000 }' $tracing/trace)
	echo "the longest call: $longest"
	expect "instructions in the longest call, ${longest#* }" "${longest%% *}" -le 500000
	expect "instructions in the longest call that was traced" "${longest%% *}" -gt $((least_us * 1000))
}

bulk() {
	perftest "$1" -s 1048576 -n "$(amount 24 200)" -t 16 "${@:2}" >/dev/null
}

test_bulk() {
	bounded bulk ib_send_bw -e
}

test_queues() {
	bounded device_tests '' 'Loads.*:Datagrams.GroupsAndTheirMembersAreLimited'
}

test_the_largest_code() {
	lock_code mds 200 32
	net_path rtt=20 loss=8
	bounded rises b ec_recovered bulk ib_read_bw -e
	parameter policy_mode auto
	net_path
}

test_much_is_held_and_then_released() {
	hog_start 4
	wait_until 100 counter_is_at_least b rnr_waits 4
	sleep 0.3
	bounded hog_finish
}

bulk_with_outage() {
	local outage status=0
	{
		wait_until 100 counter_is_at_least a port_xmit_packets $(($(counter a port_xmit_packets) + 1500))
		net_path rtt=40 loss=100
		sleep 0.6
		net_path rtt=40
	} &
	outage=$!
	bulk ib_send_bw -e || status=$?
	wait $outage && return $status
}

# All that is in flight is lost at once, and then the flow is freed. An outage may miss its
# transfer, so each attempt has its own.
test_an_outage_and_a_removal() {
	net_path rtt=40
	bounded rises a timeouts bulk_with_outage
	bounded devices_down
}
