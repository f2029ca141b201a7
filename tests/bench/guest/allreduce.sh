#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Ring AllReduce of 4 MiB between four ranks, on paths of 100 Mb/s and 180 ms.
#   SDR_OPERATIONS  how many are timed, 30 by default; each gives one sample for each rank
#   SDR_LOSSES      per cent, "0 1" by default
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
enter_guest 0
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

for peer in $(peers sdr cubic bbr); do
	test=(-s 4M -w 0 -n "${SDR_OPERATIONS:-30}" --json)
	[[ $peer == sdr ]] || test+=(-C "$peer")
	for loss in ${SDR_LOSSES:-0 1}; do
		peer_up "$peer" c d
		router_path 100 180 loss "$loss%"
		result=$(TIME_LIMIT=3600 allreduce "${test[@]}") || result=''
		for statistic in mean p99; do
			figure "4 ranks, 4 MiB, $loss% loss, $statistic" "$peer" ms \
				"$(jq ".${statistic}_ns / 1e6 | round" <<<"$result")"
		done
	done
done
