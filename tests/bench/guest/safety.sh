#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What a neighbour that stalls, a local invalidation and a peer that is gone cost, on a small host.
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
MEM=512M enter_guest 1
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

peer_up sdr
router_path 100 80
read -r plain invalidating gone < <(with_ports sdr_rounds)
figure "80 ms, WRITEs, 96 deep" sdr /s "$plain"
figure "80 ms, the same with a bind and an invalidation each" sdr /s "$invalidating"
figure "80 ms, from a peer's end to the error" sdr ms "$gone"

for flows in 0 4 16; do
	peer_up sdr
	router_path 100 25
	((flows == 0)) || hog_start $flows
	figure "bystander, beside $flows stalled flows" sdr Mb/s "$(goodput sdr)"
	((flows > 0)) || continue
	figure "charged for $flows stalled flows" sdr MiB "$(calculate "$(<$HOG_GROUP/memory.current) / 2 ^ 20")"
	hog_finish
done
