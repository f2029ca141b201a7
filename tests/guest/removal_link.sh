# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A link flaps under traffic. The guest fails on any warning or leak.
# kernels: debug
# tier: full
# part: removal
# shellcheck source=tests/guest/lib/removal.sh
. "$TOP/tests/guest/lib/removal.sh"

setup() {
	coded_network_up
}

test_link_flaps() {
	local round traffic
	with_ports sdr_verify --messages 8 --seconds 3600 mixed >"$STATE/verify.log" 2>&1 &
	traffic=$!
	for ((round = 0; round < VERBS_ROUNDS; round++)); do
		wait_until 200 counter_is_at_least a placed_direct_bytes $(($(counter a placed_direct_bytes) + 1))
		# The router's end goes down, so a keeps its addresses and routes.
		on r ip -batch - <<-END
			link set to_a down
			link set to_a up
			neighbour replace $(addr a 4) lladdr 02:00:00:00:01:01 dev to_a
		END
	done
	wait_until 200 counter_is_at_least a placed_direct_bytes $(($(counter a placed_direct_bytes) + 1))
	pkill -P "$traffic" || fail "the traffic ended: $(<"$STATE/verify.log")"
	wait "$traffic" || true
}
