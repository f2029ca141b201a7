#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Goodput of each verb on lossy paths of 100 Mb/s, and how much is placed as it arrives.
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
enter_guest $SHAPED_SHIFT

# write_with_placement CASE ARGUMENT...
write_with_placement() {
	local name=$1 direct held share=''
	shift
	direct=$(counter b placed_direct_bytes)
	held=$(counter b placed_held_bytes)
	figure "$name" sdr Mb/s "$(rdma_goodput ib_write_bw "$@")"
	direct=$(($(counter b placed_direct_bytes) - direct))
	held=$(($(counter b placed_held_bytes) - held))
	((direct + held == 0)) || share=$(calculate "100 * $direct / ($direct + $held)")
	figure "$name, placed on arrival" sdr % "$share"
}

# rxe goes last: under loss it can raise a kernel warning, which ends the guest.
for peer in $(peers sdr cubic bbr rxe); do
	for rtt in 25 180; do
		# A new network, since a flow that lingers would see its route change.
		peer_up "$peer"
		for loss in 1 5; do
			path="$rtt ms, $loss% loss"
			net_path rate=100 rtt=$rtt loss=$loss
			if [[ $peer == sdr ]]; then
				write_with_placement "$path, WRITE"
				write_with_placement "$path, ordered WRITE" --disable_pcie_relaxed
			else
				figure "$path, WRITE" "$peer" Mb/s "$(write_goodput "$peer")"
			fi
			if [[ $peer == sdr || $peer == rxe ]]; then
				figure "$path, SEND" "$peer" Mb/s "$(rdma_goodput ib_send_bw)"
				figure "$path, READ" "$peer" Mb/s "$(rdma_goodput ib_read_bw)"
			fi
		done
	done
done
