#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# With the code locked, the share of groups that need no resend, beside what its formula predicts.
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
enter_guest 1

readonly k=32 m=4

# predicted xor|mds LOSS: an MDS group survives m losses. An XOR group is m stripes of k/m + 1
# packets, and each stripe survives one.
predicted() {
	awk -v code="$1" -v p="$2e-2" -v k=$k -v m=$m '
		function at_most(losses, n,    i, term, sum) {
			term = (1 - p) ^ n
			for (i = 0; i <= losses; i++) {
				sum += term
				term *= (n - i) / (i + 1) * p / (1 - p)
			}
			return sum
		}
		BEGIN { printf "%.5g\n", 100 * (code == "mds" ? at_most(m, k + m) : at_most(1, k / m + 1) ^ m) }'
}

for code in xor mds; do
	for loss in 1 5; do
		name="$code ($k,$m), 25 ms, $loss% loss"
		peer_up sdr
		lock_code $code $k $m
		router_path 100 25 loss $loss%
		figure "$name" sdr Mb/s "$(goodput sdr)"
		groups=$(counter a ec_groups)
		figure "$name, groups seen" sdr groups "$groups"
		figure "$name, groups whole" sdr % "$(calculate "100 - 100 * $(counter a ec_groups_failed) / $groups")"
		figure "$name, groups whole" formula % "$(predicted $code $loss)"
	done
done
