#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What one CPU of 10^9 instructions a second achieves as both ends and the router, with no shaping.
# The programs wait for completion events, since polling would take the only CPU.
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
if [[ -z ${GUEST_KERNEL:-} ]]; then
	MODULES=$("$(dirname "$0")/../../../scripts/guest-kernel" siw)/siw.ko || exit
	export MODULES
fi
enter_guest 0

bulk() {
	rdma_figure bandwidth "$1" -e -s 1048576 -n 200 -t 16
}

for mtu in 9000 1500; do
	for peer in $(peers sdr rxe siw cubic); do
		MTU=$mtu peer_up "$peer"
		if [[ $peer == cubic ]]; then
			figure "1 MiB SEND, MTU $mtu" cubic Mb/s "$(tcp_figure cubic -l 1M -n 1G)"
			continue
		fi
		figure "1 MiB SEND, MTU $mtu" "$peer" Mb/s "$(bulk ib_send_bw)"
		figure "1 MiB READ, MTU $mtu" "$peer" Mb/s "$(bulk ib_read_bw)"
		((mtu == 9000)) || continue
		figure "64-byte READ rate" "$peer" M/s "$(rdma_figure message_rate ib_read_bw -e -s 64 -n 20000)"
		figure "64-byte SEND rate" "$peer" M/s "$(rdma_figure message_rate ib_send_bw -e -s 64 -n 20000)"
		figure "64-byte SEND latency" "$peer" us "$(rdma_figure latency ib_send_lat -e -s 64 -n 1000)"
	done
done

for peer in $(peers sdr); do
	peer_up sdr
	lock_code mds 32 4
	net_path_batched 1
	figure "1 MiB SEND, MTU 9000, MDS (32,4), 1% loss" sdr Mb/s "$(bulk ib_send_bw)"
done
