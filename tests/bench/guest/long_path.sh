#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Goodput of each verb on lossy paths of 100 Mb/s, and how much is placed as it arrives.
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
enter_guest 1

declare -rA verbs=([write]=WRITE [ordered]='ordered WRITE' [send]=SEND [read]=READ)

# measure PEER VERB RTT LOSS
measure() {
	local name="$3 ms, $4% loss, ${verbs[$2]}" kind=$2 direct
	[[ $1 == sdr || $1 == rxe ]] || kind=$1
	peer_up "$1"
	router_path 100 "$3" loss "$4%"
	figure "$name" "$1" Mb/s "$(goodput "$kind")"
	[[ $1 == sdr && ${verbs[$2]} == *WRITE ]] || return 0
	direct=$(counter b placed_direct_bytes)
	figure "$name, placed on arrival" sdr % \
		"$(calculate "100 * $direct / ($direct + $(counter b placed_held_bytes))")"
}

# rxe goes last: under loss it can raise a kernel warning, which ends the guest.
for peer in $(peers sdr cubic bbr rxe); do
	for rtt in 25 180; do
		for loss in 1 5; do
			for verb in write ordered send read; do
				[[ $peer != sdr && $verb != write ]] || measure "$peer" $verb $rtt $loss
			done
		done
	done
done
