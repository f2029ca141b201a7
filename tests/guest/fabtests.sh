# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# libfabric's own tests, at 10 ms and 1% loss: the sets that its runfabtests.sh calls quick, less
# what it excludes for the provider on any device. Each command line is one result.
# kernels: 6.12
# tier: full
# part: suites
# timeout: 3000
# guest: MEM=8G
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"
# shellcheck source=tests/guest/lib/suites.sh
. "$TOP/tests/guest/lib/suites.sh"

suite_find libfabric
# rxm polls for a QP's last completions after it has destroyed the QP.
export SDR_KEEP_COMPLETIONS=1 TIME_LIMIT=300
# A program returns ENODATA or ENOSYS if the provider lacks what it tests.
UNSUPPORTED=' 61 38 '

# commands SET PROVIDER
commands() {
	local layer=${2#*;}
	sed -n "/^$1_tests=(/,/^)/s/^\t\"\(.*\)\"$/\1/p" "$PROGRAMS/runfabtests.sh" |
		grep -vEf <(grep -vE '^(#|$)' "$PROGRAMS/../share/fabtests/test_configs/$layer/$layer.exclude")
}

# alone PROGRAM ARGUMENT...
alone() {
	set -- "${@/SERVER_ADDR/@addr@}"
	run_on a "${LOADER[@]}" "$PROGRAMS/$1" "${@:2}"
}

# across PROGRAM ARGUMENT...
across() {
	carries b 1 pair "${LOADER[@]}" "$PROGRAMS/$1" "${@:2}" -s @addr@
}

# run_set SET PROVIDER RUNNER
run_set() {
	local lines line words name status start
	lines=$(commands "$1" "$2")
	while read -r -u 3 line; do
		[[ $line =~ ${SDR_PROGRAMS:-} ]] || continue
		# These can check their data, a window at a time, but the sets do not ask them to. A plain
		# WRITE or READ then needs FI_DELIVERY_COMPLETE, which msg endpoints lack.
		[[ ! $line =~ ^fi_rma_bw.*(rdm|writedata) ]] || line+=' -v -W 8'
		name=${2#*;}/${line// /_} start=$SECONDS
		read -ra words <<<"${line//GOOD_ADDR/$(addr b)}"
		"$3" "${words[@]}" -p "$2" &>"$STATE/output" &
		status=0
		wait $! || status=$?
		if ((status == 0)); then
			record pass "$name" "$((SECONDS - start)) s"
		elif [[ $UNSUPPORTED == *" $status "* || $line-$status == fi_msg_sockets-22 ]]; then
			record skip "$name" "$(head -n 1 "$STATE/output")"
		else
			{ echo "== $GUEST_KERNEL $SUITE/$name" && tail -n 30 "$STATE/output"; } | tee -a /out/failures
			record fail "$name" "status $status"
		fi
	done 3<<<"$lines"
}

# provider_passes PROVIDER
provider_passes() {
	run_set unit "$1" alone
	run_set functional "$1" across
	carries b 50000000 run_set short "$1" across
	expect "packets lost" "$(net_dropped b)" -gt 0
}

setup() {
	net_up
	devices_up
	net_path rtt=10 loss=1
}

test_msg() {
	provider_passes verbs
}

test_rdm() {
	provider_passes 'verbs;ofi_rxm'
}
