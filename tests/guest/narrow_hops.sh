# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The same as narrow_hop.sh, in every combination.
# kernels: 6.12
# tier: full
# part: network
# shellcheck source=tests/guest/lib/narrow_hop.sh
. "$TOP/tests/guest/lib/narrow_hop.sh"

# each_way MTU HOP
each_way() {
	local icmp when
	for IP_VERSION in 4 6; do
		for icmp in icmp silent; do
			for when in start middle; do
				crosses "$1" "$2" $icmp $when
			done
		done
	done
}

test_1500_across_1420() {
	each_way 1500 1420
}

test_9000_across_1500() {
	each_way 9000 1500
}
