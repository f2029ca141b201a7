# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# perftest, unchanged and with its default timeout, at 25 ms and 1% loss.
# kernels: 6.12 backports
# tier: full
# part: storage
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

MESSAGES=$(amount 50 2000)
ROUNDS=$(amount 10 500)

# moves VERB bw|lat COUNT ARGUMENT...: COUNT messages must arrive where that verb takes its data.
moves() {
	local verb=$1 kind=$2 count=$3 host=b bytes=16384 size=(-s 16384)
	shift 3
	[[ $verb != read ]] || host=a
	[[ $verb != atomic ]] || bytes=8 size=()
	carries $host $((count * bytes)) perftest "ib_${verb}_$kind" "${size[@]}" -n "$count" "$@"
}

# verbs_for QUICK: the quick tier tries an option with one verb, and the full tier with all.
verbs_for() {
	amount "$1" 'write read send atomic'
}

setup() {
	net_up
	devices_up
	net_path rtt=25 loss=1
}

test_bandwidth() {
	local verb
	for verb in write read send atomic; do moves $verb bw "$MESSAGES"; done
}

test_latency() {
	local verb
	for verb in write read send atomic; do moves $verb lat "$ROUNDS"; done
}

test_connection_manager() {
	local verb
	for verb in $(verbs_for write); do moves "$verb" bw "$MESSAGES" -R; done
}

test_both_directions() {
	local verb
	for verb in $(verbs_for read); do moves "$verb" bw "$MESSAGES" -b; done
}

test_64_queue_pairs() {
	local verb
	for verb in $(verbs_for write); do moves "$verb" bw "$(amount 5 200)" -q 64; done
}

test_shared_receive_queue_ipv6() {
	IP_VERSION=6 moves send bw "$MESSAGES" -q 4 --use-srq
}
