# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Four hosts in four namespaces, for the collective programs of tests/apps.
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

RANKS=(a b c d)

# ranks_up PROGRAM
ranks_up() {
	command -v "$1" >/dev/null || fail "$1 was not built: install scripts/packages/test.txt and build again"
	net_up isolated
	net_add_host c
	net_add_host d
	devices_up
}

# sums_are_right BYTES COMMAND...: each rank must say so, and its device must receive BYTES.
sums_are_right() {
	local bytes=$1 rank
	shift
	carries a "$bytes" carries b "$bytes" carries c "$bytes" carries d "$bytes" "$@" >"$STATE/ranks.log"
	for rank in "${!RANKS[@]}"; do
		grep -x "rank $rank of 4: sums are right" "$STATE/ranks.log" ||
			fail "rank $rank did not finish: $(<"$STATE/ranks.log")"
	done
}
