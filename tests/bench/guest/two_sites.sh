#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Ring AllReduce of 1 MiB across two sites of four ranks, which share one link. rdma_perf checks the sums.
#   SDR_OPERATIONS  how many are timed, 200 by default; each gives one sample for each rank
# shellcheck source=tests/bench/guest/lib/jobs.sh
. "$(dirname "$0")/lib/jobs.sh"
enter_guest 0
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

# site NUMBER FAR-NETWORK HOST...: what leaves the site meets the bottleneck, and what enters it delay and loss.
site() {
	local host
	ip -n r link add "queue$1" up mtu "$MTU" type ifb
	ip -n r link add "delay$1" up mtu "$MTU" type ifb
	tc -n r qdisc add dev "delay$1" root netem limit 1000000 delay $((RTT * 500))us loss "$LOSS%"
	tc -n r -batch - <<<"qdisc add dev queue$1 root $(shaper "$RATE" $((RATE * RTT * 125)))"
	for host in "${@:3}"; do
		tc -n r -batch - <<-END
			qdisc add dev to_$host clsact
			filter add dev to_$host ingress protocol ip u32 match ip dst $2 action mirred egress redirect dev queue$1
			filter add dev to_$host egress protocol ip u32 match ip src $2 action mirred egress redirect dev delay$1
		END
	done
}

for peer in $(peers sdr bbr cubic); do
	test=(-s 1M -w 0 -n "${SDR_OPERATIONS:-200}" --json)
	[[ $peer == sdr ]] || test+=(-C "$peer")
	job_hosts "$peer" c d h i j k
	site 1 10.0.8.0/21 a b c d
	site 2 10.0.0.0/21 h i j k
	result=$(allreduce "${test[@]}") || result=''
	for statistic in mean p99; do
		figure "AllReduce of 1 MiB, $statistic" "$peer" ms "$(jq ".${statistic}_ns / 1e6 | round" <<<"$result")"
	done
done
