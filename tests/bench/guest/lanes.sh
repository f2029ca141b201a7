#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# How much of ordered WRITEs is placed on arrival, with two CPUs and two lanes forced open.
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
enter_guest none

for qps in 2 1; do
	peer_up sdr
	parameter min_lanes 2
	perftest ib_write_bw -s 1048576 -q $qps -t 8 -n $((400 / qps)) --disable_pcie_relaxed >/dev/null
	direct=$(counter b placed_direct_bytes)
	figure "ordered 1 MiB WRITEs on $qps QPs: placed on arrival" sdr % \
		"$(calculate "100 * $direct / ($direct + $(counter b placed_held_bytes))")"
done
