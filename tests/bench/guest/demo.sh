#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# "make demo": goodput under loss, a cold transfer, small messages and a crowd, beside rxe and TCP.
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
enter_guest 0

lossy_path() {
	local loss
	for loss in 0 1 5; do
		peer_up "$1"
		router_path 100 180 loss $loss%
		figure "100 Mb/s, 180 ms, $loss% loss" "$1" Mb/s "$(goodput "$1")"
	done
}

# A peer that has not finished by then is given the time that its rate so far would need.
cold_transfer() {
	peer_up "$1"
	router_path 1000 180 loss 1%
	run_flows "$1" b a --bytes 20000000 --seconds "$RUN_SECONDS"
	figure "20 MB, 1 Gb/s, 180 ms, 1% loss" "$1" s "$(result "$1" '160 / .mbps')"
}

small_messages() {
	peer_up "$1"
	router_path 100 180 loss 1%
	net_cut_small_batches
	run_flows "$1" b a --size 4096 --period 0.05 --seconds "$RUN_SECONDS"
	figure "4 KiB every 50 ms, 180 ms, 1% loss, one-way p99" "$1" ms "$(result "$1" .p99_ms)"
}

# sdr_rdma has one flow between two hosts, so its crowd needs more hosts. Other peers have one a
# connection.
crowd() {
	local name="16 flows, 100 Mb/s, 25 ms" senders=(b{,,,}{,,,})
	[[ $1 != sdr ]] || senders=({b..q})
	if [[ $1 == sdr ]]; then peer_up sdr "${senders[@]:1}"; else peer_up "$1"; fi
	router_path 100 25
	run_flows "$1" a "${senders[*]}" --depth 16 --seconds "$RUN_SECONDS"
	figure "$name" "$1" Mb/s "$(result "$1" .mbps)"
	figure "$name, fairness" "$1" "Jain's index" "$(result "$1" .jain)"
	figure "$name, dropped" "$1" % \
		"$(tc -n r -s -j qdisc show dev queue_a | jq '.[0] | 1e4 * .drops / (.drops + .packets) | round / 100')"
	[[ $1 != sdr ]] || figure "$name, resent" sdr % \
		"$(calculate "100 * $(total retransmits "${senders[@]}") / $(total port_xmit_packets "${senders[@]}")")"
}

echo "MTU $MTU, with loss both ways. Each run takes up to $RUN_SECONDS s, from connecting." >&2
# rxe goes last: under loss it can raise a kernel warning, which ends the guest.
for peer in $(peers sdr cubic bbr rxe); do
	for part in ${SDR_PARTS:-lossy_path cold_transfer small_messages crowd}; do
		$part "$peer"
	done
done
