# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# rdma_stat and rdma_perf on live traffic.
# kernels: 6.12 backports
# tier: quick
# part: host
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
		released allreduce allreduce -s 100000 -n 3 -w 1 --json
	IP_VERSION=6 holds '.transport == "tcp reno" and .samples == 9' allreduce -s 1M -n 3 -w 0 -C reno --json
}

test_latency() {
	holds '.samples == 20 and .undelivered == 0 and .min_ns > 10e6' \
		released latency pair rdma_perf -T latency -s 20K -r 10M -n 20 -w 2 --grace 60 --json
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
	(($(counter b ec_recovered) > $1))
}

test_statistics_of_a_lossy_flow() {
	local load=(rdma_perf -T latency -s 32K -r 4M -n 100000) sender rebuilt
	rebuilt=$(counter b ec_recovered)
	net_path rtt=20 loss=10
	lock_code mds 4 2
	server_start b "${load[@]}"
	run_on a "${load[@]}" "$(addr b)" &>/dev/null &
	sender=$!
	wait_until 60 has_rebuilt "$rebuilt"
	holds '.devices[0] | .device == "sdr_a" and .interface == "eth_a" and .sent_bytes > 32768 and
		(.codec | length > 0) and (.offloads | index("gso")) and any(.counters[]; .counter == "ec_groups") and
		([.peers[] | select(.peer == "10.0.2.1")][0] | .min_rtt_ns >= 20e6 and .qp_count == 1 and
			[.code, .k, .m] == ["mds", 4, 2] and ([.paths[].sent_packets] | add) > 0)' \
		released rdma_stat unprivileged rdma_stat -c --json
	holds 'any(.qps[]; .type == "rc" and .ec_policy == "mds")' released qps rdma_stat -d sdr_a -q --json
	rdma_stat -q | grep 'type rc  state rts  peer 10.0.2.1 .* ec_policy mds'
	holds '.rebuilt > 0 and .decode_errors == 0' released ec_stats on b rdma_perf -T ec_stats -n 1 --json
	holds '.code == "mds" and .efficiency > 0.4 and .efficiency < 0.7' rdma_perf -T ec_stats -n 1 --json
	expect_failure 'no sdr_rdma device named' unprivileged rdma_stat -d sdr_b
	expect_failure 'no sdr_rdma device named' on b rdma_stat -d sdr_a
	server_stop
	! wait $sender || fail "the sender outlived its receiver"
}

test_output_of_the_other_commands() {
	released doctor sdr-rdma doctor --json
	released switch on r sdr-rdma switch to_c --parent 1:1 --json
	released switch_remove on r sdr-rdma switch to_c --remove --json
}

test_bad_usage_has_its_own_status() {
	local words status
	for words in 'sdr-rdma up --name x' 'sdr-rdma doctor -x 1' 'rdma_perf -T allreduce' 'rdma_stat --absent' \
		'rdma_stat -o file' 'rdma_stat --prometheus --json' 'rdma_stat -i 0'; do
		status=0
		$words || status=$?
		expect "$words" $status -eq 2
	done
}

test_an_unreachable_rank_is_reported_at_once() {
	expect_failure 'cannot connect to 192.0.2.1' \
		rdma_perf -T allreduce --tcp --hosts "$(addr a),192.0.2.1" --rank 0 --timeout 3600s
}

test_plan() {
	holds '.code == "mds" and .allreduce_bound_ns == 14 * (.step_ns + .loss_delay_ns) and
		.loss_delay_ns < .loss_delay_uncoded_ns and .queue_depth == 216' \
		released plan sdr-rdma plan --rtt 180ms --loss 1% --rate 10G --size 1M --json
	printf '[transport]\nmax_rate = 1G\n' >/run/capped.conf
	holds '.queue_depth == 23' sdr-rdma plan --rtt 180ms --loss 1% --rate 10G -c /run/capped.conf --json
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
	completes 'retire remove' sdr-rdma key re
	completes --device sdr-rdma key use --d
	completes ec_stats rdma_perf -T e
}
