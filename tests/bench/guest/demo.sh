#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# "make demo": Debian's ib_write_bw and iperf3 on a 100 Mb/s path of 180 ms that loses packets.
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
enter_guest $SHAPED_SHIFT

echo "Goodput on 100 Mb/s with MTU 9000 and loss both ways; each run measures $WINDOW_SECONDS s." >&2
for peer in $(peers sdr rxe cubic bbr); do
	peer_up "$peer"
	for loss in 0 1 5; do
		net_path rate=100 rtt=180 loss=$loss
		figure "100 Mb/s, 180 ms, $loss% loss" "$peer" Mb/s "$(write_goodput "$peer")"
	done
done
