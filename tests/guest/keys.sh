# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Sharing, loading and rotating keys. Hosts a and b have one module, so device keys set them apart.
# kernels: 6.12
# tier: quick
# part: host
# shellcheck source=tests/guest/lib/remedy.sh
. "$TOP/tests/guest/lib/remedy.sh"

KEY=/etc/sdr-rdma.key

key() {
	sdr-rdma key "$@"
}

# fingerprint TOKEN: that of its first key.
fingerprint() {
	cut -d : -f 4 <<<"$1"
}

# has_keys HOST [FINGERPRINT...]
has_keys() {
	holds ".devices[0].fingerprints | join(\" \") == \"${*:2}\"" on "$1" sdr-rdma status --json
}

# The next case, and the next file, find no key file and no device with its own key.
forget_keys() {
	local host
	for host in a b; do
		[[ ! -e $KEY.d/sdr_$host ]] || key remove --device "sdr_$host" >/dev/null
	done
	rm -rf $KEY $KEY.d
}

reload() {
	devices_down
	unload
	sdr-rdma load
	devices_up
}

times_out() {
	local status=0
	TIME_LIMIT=2 run_on a rping -c -a "$(addr b)" -C 1 || status=$?
	expect "status of rping" $status -eq 124
}

# a tries until b has refused two of its packets.
cannot_connect() {
	server_start b rping -s -a @addr@ -C 1
	rises b drop_wrong_key times_out
	rises b drop_wrong_key times_out
	server_stop
}

setup() {
	net_up
	devices_up
}

test_export_saves_the_random_key_for_the_next_load() {
	local token
	trap forget_keys EXIT
	holds 'any(.findings[]; .check == "key" and .level == "ok" and (.advice | test("key export . ssh")))' \
		sdr-rdma doctor --json
	sdr-rdma status --json >/run/before
	token=$(key export)
	holds ".devices[0] | .encryption == \"on\" and (.own_key | not) and (.cipher | test(\"gcm\")) and
		.fingerprints == [\"$(fingerprint "$token")\"]" cat /run/before
	expect "owner and mode" "$(stat -c '%u %a' $KEY)" = '0 600'
	reload
	has_keys a "$(fingerprint "$token")"
}

test_import_takes_a_pasted_key_and_nothing_less() {
	local token
	trap forget_keys EXIT
	token=$(key new)
	fold -w 30 <<<"$token" | sed 's/^/  /; s/$/ \r/' | holds .agree key import --json
	expect_failure 'it is empty' key import </dev/null
	expect_failure 'cut short' key import <<<"${token%?}"
	expect_failure '^[^:]*: an argument looks like a key[^:]*$' key import "$token"
	expect key "$(key export)" = "$token"
	has_keys b "$(fingerprint "$token")"
}

test_the_key_is_roots_alone() {
	local secret
	trap forget_keys EXIT
	secret=$(key export | cut -d : -f 3)
	expect_failure 'run as root' unprivileged sdr-rdma key export
	expect_failure 'not permitted' setpriv --bounding-set -sys_admin sdr-rdma key export
	{
		dmesg
		sdr-rdma status --json
		sdr-rdma doctor --json
		key show --json
		grep -rs '' /sys/module/sdr_rdma/parameters /sys/class/infiniband/sdr_a/ports/1/*counters || true
	} >/run/shown
	expect "lines with the key" "$(grep -ci "${secret:0:16}" /run/shown || true)" -eq 0
}

test_a_container_leaves_the_keys_alone() {
	local token
	trap forget_keys EXIT
	token=$(key export --device sdr_b)
	mv $KEY.d /run/hidden
	on b sdr-rdma up
	mv /run/hidden $KEY.d
	echo damaged >$KEY
	on b setpriv --bounding-set -sys_admin sdr-rdma up
	has_keys b "$(fingerprint "$token")"
	holds '.devices[0].fingerprints | length == 1' sdr-rdma status --json
}

test_a_refused_file_stops_traffic_until_it_is_mended() {
	local token sent
	trap forget_keys EXIT
	token=$(key export)
	chmod 644 $KEY
	reload 2>/run/said
	grep "$KEY is refused: others have access" /run/said
	expect_failure 'others have access.*sdr_a has no key' sdr-rdma up
	expect_failure "problem +key +$KEY is refused.*chmod 600" sdr-rdma doctor
	server_start b rping -s -a @addr@ -C 1
	sent=$(counter b port_rcv_data)
	expect_failure '' run_on a timeout 3 rping -c -a "$(addr b)" -C 1
	expect "words into b" "$(counter b port_rcv_data)" -eq "$sent"
	server_stop
	key import <<<"$token"
	connect_and_ping

	key export --device sdr_b >/dev/null
	truncate -s 40 $KEY.d/sdr_b
	expect_failure 'sdr_b is refused: it is cut short' sdr-rdma apply
	has_keys b
	expect_failure 'problem +peer_key +the peer has no key' sdr-rdma doctor "$(addr b)"
	rm $KEY.d/sdr_b
	sdr-rdma apply
	has_keys b "$(fingerprint "$token")"
}

test_a_different_key_is_named_and_mended() {
	local lines report remedy="problem +peer_key +the peer has a different key[^']*'([^']*)'"
	trap forget_keys EXIT
	key export --device sdr_a >/dev/null
	lines=$(dmesg | grep -c 'different key' || true)
	cannot_connect
	expect "log lines" "$(dmesg | grep -c 'different key')" -eq $((lines + 1))
	holds 'any(.findings[]; .detail | test("drop_wrong_key"))' on b sdr-rdma doctor --json
	report=$(sdr-rdma doctor "$(addr b)" || true)
	[[ $report =~ $remedy ]] || fail "no remedy in: $report"
	as_printed "${BASH_REMATCH[1]}"
	connect_and_ping
}

test_a_tenants_key_follows_its_device_and_goes_to_no_container() {
	local token
	trap forget_keys EXIT
	token=$(key export --device tenant)
	ip link add spare type veth
	expect_failure 'Key was rejected' setpriv --bounding-set -sys_admin rdma link add tenant type sdr netdev spare
	rdma link add tenant type sdr netdev spare
	rdma dev set tenant name renamed
	sdr-rdma apply
	expect "the renamed device's key" "$(key export --device renamed)" = "$token"
	key remove --device renamed
	key remove --device tenant
	holds 'any(.devices[]; .device == "renamed" and (.own_key | not))' sdr-rdma status --json
	ip link delete spare
}

# One QP, on which rping checks each byte and prints a line for each exchange.
start_pings() {
	server_start b rping -s -a @addr@ -V -S 4000
	timeout 280 rping -c -a "$(addr b)" -V -v -S 4000 >/run/pings &
	pinger=$!
	pings_go_on
}

stop_pings() {
	kill "$pinger"
	server_stop
}

pings_exceed() {
	(($(wc -l </run/pings) > $1))
}

pings_go_on() {
	wait_until 60 pings_exceed $(($(wc -l </run/pings) + 4))
}

test_rotation_loses_no_qp() {
	local old new pass host
	trap 'net_path; forget_keys' EXIT
	old=$(key export --device sdr_a)
	key import --device sdr_b <<<"$old"
	net_path rtt=10 loss=1
	: >/run/pings
	start_pings
	new=$(key new --device sdr_a)
	for pass in add use retire; do
		for host in a b; do
			key $pass --device "sdr_$host" <<<"$new"
			pings_go_on
		done
	done
	stop_pings
	has_keys b "$(fingerprint "$new")"
	key import --device sdr_a <<<"$old"
	cannot_connect
}

test_of_two_keys_added_at_once_one_is_refused() {
	local first second status=0
	trap forget_keys EXIT
	key export >/dev/null
	first=$(key new) second=$(key new)
	key add <<<"$first" &
	key add <<<"$second" || status=$((status + 1))
	wait $! || status=$((status + 1))
	expect refusals $status -eq 1
	holds '.agree and .stage == "added"' key show --json
}

test_encryption_changes_only_while_no_qp_is_connected() {
	printf '[security]\nencryption = off\n' >/run/off.conf
	: >/run/pings
	reload
	start_pings
	expect_failure 'off.conf:2: encryption: .*while a QP is connected' sdr-rdma apply -c /run/off.conf
	stop_pings
	wait_until 60 sdr-rdma apply -c /run/off.conf
	holds '.devices[0].encryption == "off"' sdr-rdma status --json
	connect_and_ping
}
