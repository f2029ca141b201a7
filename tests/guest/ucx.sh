# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# UCX, unchanged, over its verbs transports alone, at 25 ms and 1% loss.
# kernels: 6.12 backports
# tier: full
# part: apps
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

MESSAGES=$(amount 10 100)
TIME_LIMIT=$(amount 250 1500)
export TIME_LIMIT

# moves HOST TEST BYTES [VARIABLE=VALUE...]: the test's messages must arrive at HOST.
moves() {
	carries "$1" $((MESSAGES * $3)) pair env UCX_TLS=rc_verbs,ud_verbs UCX_NET_DEVICES=@dev@:1 "${@:4}" \
		ucx_perftest -f -t "$2" -s "$3" -n "$MESSAGES" -w 1
}

setup() {
	net_up
	devices_up
	net_path rtt=25 loss=1
}

# The shorter messages go eagerly, and the longest by rendezvous.
test_tag() {
	local test bytes
	for test in $(amount tag_bw 'tag_bw tag_lat tag_sync_bw'); do
		for bytes in $(amount 262144 '8 4096 262144'); do moves b "$test" "$bytes"; done
	done
}

test_tag_ipv6() {
	moves b tag_lat 4096 UCX_IB_GID_INDEX="$(gid_index a 6)"
}

test_put() {
	local test
	for test in $(amount ucp_put_bw 'ucp_put_bw ucp_put_lat'); do moves b "$test" 65536; done
}

test_get() {
	moves a ucp_get 65536
}

# Without this mode, UCX may do its atomics in software, by messages.
test_atomic() {
	local test
	for test in $(amount ucp_fadd 'ucp_add ucp_fadd ucp_cswap'); do
		moves b "$test" 8 UCX_ATOMIC_MODE=device
	done
}
