# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# libfabric's verbs provider, unchanged, at 25 ms and 1% loss. fi_pingpong checks the data.
# kernels: 6.12 backports
# tier: full
# part: apps
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

ROUNDS=$(amount 10 50)
TIME_LIMIT=$(amount 250 1500)
export TIME_LIMIT
# rxm polls for a QP's last completions after it has destroyed the QP.
export SDR_KEEP_COMPLETIONS=1

# pingpong BYTES ARGUMENT...
pingpong() {
	local total=$((ROUNDS * $1))
	carries a $total carries b $total pair fi_pingpong -d @dev@ -c -I "$ROUNDS" -S "$@"
}

setup() {
	net_up
	devices_up
	net_path rtt=25 loss=1
}

test_msg() {
	local bytes
	for bytes in $(amount 65536 '8 4096 65536 1048576'); do
		pingpong "$bytes" -p verbs -e msg
	done
}

# rxm sends up to 16 KiB in one piece and up to 128 KiB in several; larger messages are READ.
test_rdm() {
	local bytes
	for bytes in $(amount 262144 '8 4096 65536 1048576'); do
		pingpong "$bytes" -p 'verbs;ofi_rxm' -e rdm -m tagged
	done
}
