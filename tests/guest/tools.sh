# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# rdma_stat and rdma_perf on live traffic. The keys of their JSON are a released interface.
# kernels: 6.12
# tier: quick
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

setup() {
	net_up
	net_add_host c
	devices_up
	net_path rtt=20
}

# Four steps of 10 ms.
test_allreduce() {
	holds '.ranks == 3 and .samples == 9 and .size_bytes == 100008 and .min_ns > 30e6' \
		allreduce -s 100000 -n 3 -w 1 --json
	IP_VERSION=6 holds '.transport == "tcp reno" and .samples == 9' allreduce -s 1M -n 3 -w 0 -C reno --json
}

test_latency() {
	holds '.samples == 20 and .undelivered == 0 and .min_ns > 10e6' \
		pair rdma_perf -T latency -s 20K -r 10M -n 20 -w 2 --grace 60 --json
}

test_an_overloaded_path_is_reported() {
	net_path rate=1 rtt=2
	server_start b rdma_perf -T latency --tcp -r 100M -n 10 -w 0 --grace 1
	expect_failure 'undelivered: [1-9].*lower bounds' \
		run_on a rdma_perf -T latency --tcp -r 100M -n 10 -w 0 --grace 1 "$(addr b)"
	server_stop
}

test_ends_must_agree() {
	server_start b rdma_perf -T latency -s 1K
	expect_failure 'different options' client_run a rdma_perf -T latency -s 2K "$(addr b)"
}

has_rebuilt() {
	(($(counter b ec_recovered) > 0))
}

test_statistics_of_a_lossy_flow() {
	local load=(rdma_perf -T latency -s 32K -r 4M -n 100000) sender
	net_path rtt=20 loss=10
	lock_code mds 4 2
	server_start b "${load[@]}"
	run_on a "${load[@]}" "$(addr b)" &>/dev/null &
	sender=$!
	wait_until 60 has_rebuilt
	holds '.devices[0] | .device == "sdr_a" and .interface == "eth_a" and .sent_bytes > 32768 and
		(.codec | length > 0) and (.offloads | index("gso")) and any(.counters[]; .counter == "ec_groups") and
		([.peers[] | select(.peer == "10.0.2.1")][0] | .min_rtt_ns >= 20e6 and .qps == 1 and
			[.code, .k, .m] == ["mds", 4, 2] and ([.paths[].sent] | add) > 0 and
			keys == ["code", "controller", "held_bytes", "in_flight_bytes", "jitter_ns", "k", "limited_by",
				"local", "loss", "loss_burst", "m", "max_packet_bytes", "min_rtt_ns", "paths", "peer",
				"peer_free_bytes", "qps", "rate_bps", "rtt_ns", "traffic_class", "window_bytes"] and
			(.paths[0] | keys) == ["lost", "path", "queue_ns", "rtt_ns", "sent", "usable"])' \
		unprivileged rdma_stat -c --json
	rdma_stat -q | grep 'type rc  state rts  peer 10.0.2.1 .* ec_policy mds'
	holds '.rebuilt > 0 and .decode_errors == 0' on b rdma_perf -T ec_stats -n 1 --json
	holds '.code == "mds" and .efficiency > 0.4 and .efficiency < 0.7' rdma_perf -T ec_stats -n 1 --json
	expect_failure 'no sdr_rdma device named' rdma_stat -d sdr_b
	server_stop
	! wait $sender || fail "the sender outlived its receiver"
}

test_plan() {
	holds '.code == "mds" and .allreduce_bound_ns == 14 * (.step_ns + .loss_delay_ns) and
		.loss_delay_ns < .loss_delay_uncoded_ns and .queue_depth == 216' \
		sdr-rdma plan --rtt 180ms --loss 1% --rate 10G --size 1M --json
	expect_failure "rtt: '180' is not a time" sdr-rdma plan --rtt 180 --loss 1% --rate 10G
}

# completes EXPECTED WORD...
completes() {
	local COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2)) COMPREPLY
	_sdr_rdma "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	expect "after '${*:2}'" "${COMPREPLY[*]}" = "$1"
}

test_completion() {
	# shellcheck source=userspace-tools/system/completion.bash
	. "$TOP/userspace-tools/system/completion.bash"
	completes 'down doctor' sdr-rdma 'do'
	completes eth_a sdr-rdma up eth
	completes '--rtt --rate --ranks' sdr-rdma plan --r
	completes ec_stats rdma_perf -T e
}
