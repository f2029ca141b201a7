# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Valkey's own RDMA test, with its server on another host. The client reads back each value that it
# has set, and has the server fork for a snapshot in between. It gives up on any step after a
# second, so the guest's clock counts instructions.
# kernels: 6.12
# tier: full
# part: suites
# timeout: 900
# guest: ICOUNT=0
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"
# shellcheck source=tests/guest/lib/suites.sh
. "$TOP/tests/guest/lib/suites.sh"

suite_find valkey
export TIME_LIMIT=600
THREADS=4
# Each value has 1 KiB, so both ends of a connection fill their 1 MiB buffers, and offer them anew.
KEYS=1200

# keeps_values SERVER-ARGUMENT...
keeps_values() {
	local bytes=$((THREADS * KEYS * 1024))
	server_start b "${LOADER[@]}" "$PROGRAMS/valkey-server" --port 0 --rdma-port 6379 --rdma-bind @addr@ \
		--protected-mode no --dir "$STATE" "$@"
	carries a $bytes carries b $bytes run_on a "${LOADER[@]}" "$PROGRAMS/rdma-test" -h "$(addr b)" \
		--thread $THREADS --minkeys $KEYS --maxkeys $((KEYS + 1)) | tee "$STATE/output"
	server_stop
	expect "threads that read their values" "$(grep -c "GET $KEYS KVs \[OK\]" "$STATE/output")" -eq $THREADS
	grep 'Background saving terminated with success' "$STATE/server.log"
	expect "packets lost" "$(net_dropped b)" -gt 0
}

setup() {
	net_up
	devices_up
}

test_default_buffer() {
	net_path rtt=25 loss=1
	keeps_values
}

test_least_buffer_on_a_hostile_path() {
	net_path_hostile
	keeps_values --rdma-rx-size 65536
}
