# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What the tests of the tools share.

# holds FILTER COMMAND...: COMMAND must succeed, and jq's FILTER must be true of its output.
holds() {
	local filter=$1 output
	shift
	output=$("$@") || fail "'$*' failed: $output"
	jq -en "[inputs | $filter] | length > 0 and all" <<<"$output" >/dev/null ||
		fail "'$filter' is not true of '$*': $output"
}

# released NAME COMMAND...: prints COMMAND's JSON, which must have each key that was released for NAME.
released() {
	local output keys missing
	output=$("${@:2}") || fail "'${*:2}' failed: $output"
	keys=$(sed -n "s/^$1 //p" "$TOP/tests/released/keys.txt")
	[[ -n $keys ]] || fail "no keys are listed for $1"
	missing=$(jq -rn --arg keys "$keys" '($keys | split("\n")) - [inputs | paths | map(strings) | join(".")] | .[]' <<<"$output")
	[[ -z $missing ]] || fail "keys of $1 are gone: $missing"
	echo "$output"
}

# unprivileged TOOL ARGUMENT...: from a copy, since the build may be in root's own folder.
unprivileged() {
	install -m 755 "$(command -v "$1")" "/run/$1"
	setpriv --reuid=65534 --regid=65534 --clear-groups "/run/$1" "${@:2}"
}

unload() {
	modprobe -r --wait 20000 sdr_rdma
}

# allreduce ARGUMENT...: runs a rank on every host, and prints the first one's output.
allreduce() {
	local hosts host addresses='' rank ranks=() status=0
	mapfile -t hosts < <(net_hosts)
	for host in "${hosts[@]}"; do addresses+=$(addr "$host"),; done
	for rank in "${!hosts[@]}"; do
		run_on "${hosts[rank]}" rdma_perf -T allreduce --hosts "$addresses" --rank "$rank" "$@" >"$STATE/rank$rank" &
		ranks+=($!)
	done
	for rank in "${ranks[@]}"; do wait "$rank" || status=$?; done
	cat "$STATE/rank0"
	return $status
}
