# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Assertions and results of test cases.

SKIP_STATUS=77

fail() {
	echo "failed: $*" >&2
	exit 1
}

# skip REASON: ends the case. It fails unless tests/skips.txt lists it.
skip() {
	echo "skipped: $*" >&2
	exit $SKIP_STATUS
}

# record pass|fail|skip NAME: counts one result. A case that runs a whole suite records each part.
record() {
	echo "$1 $SUITE/$2" >>/out/results
	printf '%-4s  %s %s/%s%s\n' "${1^^}" "$GUEST_KERNEL" "$SUITE" "$2" "${3:+ ($3)}" >/dev/hvc0
}

# is_done NAME: whether that case ran in an earlier guest, which then died.
is_done() {
	[[ " ${SDR_DONE:-} " == *" $SUITE/$1 "* ]]
}

# amount QUICK FULL: the first in "make test", the second in "make test-full".
amount() {
	if [[ ${SDR_FULL:-0} == 1 ]]; then echo "$2"; else echo "$1"; fi
}

# expect WHAT VALUE OPERATOR VALUE, with an operator of test(1): expect resends "$n" -gt 0
expect() {
	test "$2" "$3" "$4" || fail "$1: expected '$2' $3 '$4'"
}

# expect_failure PATTERN COMMAND...: COMMAND must fail, with output that matches PATTERN.
# "! COMMAND" is no substitute, since it never stops a script.
expect_failure() {
	local pattern=$1 output
	shift
	if output=$("$@" 2>&1); then
		fail "'$*' succeeded"
	fi
	[[ $output =~ $pattern ]] || fail "'$*' said '$output', not '$pattern'"
}

# wait_until SECONDS COMMAND...
wait_until() {
	local deadline=$((SECONDS + $1))
	shift
	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for '$*'"
		sleep 0.1
	done
}

# repeat_until FUNCTION COMMAND...: for an event that a run of COMMAND brings only by chance, such as
# a loss of some kind. Each run must succeed.
repeat_until() {
	local deadline=$((SECONDS + 120))
	while true; do
		"${@:2}"
		if "$1"; then return; fi
		((SECONDS < deadline)) || fail "'${*:2}' never made '$1' true"
	done
}

# loud_failures: makes any failed command end the script and say where it stood.
loud_failures() {
	set -Eeuo pipefail
	shopt -s inherit_errexit
	trap 'echo "${BASH_SOURCE[0]:-bash}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR
}
