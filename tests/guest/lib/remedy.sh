# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Follows the advice of "sdr-rdma doctor".
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

# as_printed COMMAND: runs a remedy on $CLIENT, or else a. ssh reaches $SERVER, or else b, if it
# is given $LOGIN, or else that host's address.
as_printed() {
	# shellcheck disable=SC2317 # The remedy calls these.
	(
		sudo() { "$@"; }
		ssh() { [[ $1 == "$login" ]] && nsenter "--net=$server" bash -c "${*:2}"; }
		export -f sudo ssh
		export login=${LOGIN:-$(addr "${SERVER:-b}")} server=/run/netns/${SERVER:-b}
		[[ -e $server ]] || server=/proc/1/ns/net
		on "${CLIENT:-a}" bash -ec "$1"
	)
}

# mend PATTERN ARGUMENT...: doctor's first problem must match, and its remedy is run.
mend() {
	local finding advice="Run '([^']*)'"
	finding=$(on "${CLIENT:-a}" sdr-rdma doctor --json "${@:2}" || true)
	finding=$(jq -r 'first(.findings[] | select(.level == "problem")) | "\(.check) \(.detail) \(.advice)"' <<<"$finding")
	[[ $finding =~ $1 ]] || fail "doctor found '$finding', not '$1'"
	[[ $finding =~ $advice ]] || fail "no command in: $finding"
	as_printed "${BASH_REMATCH[1]}"
}

# rping_to ADDRESS [OWN]: from $CLIENT to a server on $SERVER, whose own address may be another.
rping_to() {
	server_start "${SERVER:-b}" rping -s -a "${2:-$1}" -V -C 3 -S 20000
	client_run "${CLIENT:-a}" rping -c -a "$1" -V -C 3 -S 20000
}

rping_fails() {
	server_start "${SERVER:-b}" rping -s -a "${2:-$1}" -V -C 3 -S 20000
	if TIME_LIMIT=8 run_on "${CLIENT:-a}" rping -c -a "$1" -V -C 3 -S 20000 &>/dev/null; then
		fail "rping works already"
	fi
	server_stop
}

# works ADDRESS: by doctor's word and by rping's.
works() {
	holds 'any(.findings[]; .check == "exchange" and .level == "ok")' on "${CLIENT:-a}" sdr-rdma doctor --json "$1"
	rping_to "$1"
}
