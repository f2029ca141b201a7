# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Each fault that "sdr-rdma doctor" knows is made, found, and undone.
# kernels: 6.12
# tier: full
# part: host
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

# finds PATTERN ARGUMENT...: a problem.
finds() {
	expect_failure "problem +$1" sdr-rdma doctor "${@:2}"
}

# warns PATTERN ARGUMENT...
warns() {
	local output pattern="warning +$1"
	output=$(sdr-rdma doctor "${@:2}") || fail "$output"
	[[ $output =~ $pattern ]] || fail "no warning '$1' in: $output"
}

setup() {
	net_up
}

test_module_not_loaded() {
	unload
	finds 'module +sdr_rdma is not loaded.*sdr-rdma up'
	modprobe sdr_rdma
	finds 'device +this network namespace has no device'
}

test_a_healthy_pair() {
	devices_up
	holds 'all(.findings[]; .level == "ok") and [.findings[].check] == ["config", "memlock", "module",
		"device", "gid", "provider", "key", "cipher", "rdma_cm", "peer_gid", "port", "wire_version",
		"peer_key", "clock", "mtu", "exchange", "queue"]' \
		sdr-rdma doctor --rate 10M --json "$(addr b)"
}

test_provider_missing_or_of_another_abi() {
	local providers=(/usr/lib/*/libibverbs/libsdr-rdmav*.so)
	provider=${providers[0]}
	trap 'mv "${provider%/*}/libsdr-rdmav25.so" "$provider"' EXIT
	mv /etc/libibverbs.d/sdr.driver /run/
	finds 'provider +/etc/libibverbs.d/sdr.driver is missing'
	mv /run/sdr.driver /etc/libibverbs.d/
	mv "$provider" /run/provider
	finds 'provider +the provider libsdr-rdmav[0-9]+.so is not installed'
	mv /run/provider "${provider%/*}/libsdr-rdmav25.so"
	finds 'provider +the provider is built for ABI 25, and libibverbs has ABI [0-9]+'
}

test_rdma_cm_is_out_of_reach() {
	trap 'mv /dev/rdma_cm /dev/infiniband' EXIT
	mv /dev/infiniband/rdma_cm /dev
	finds 'rdma_cm +cannot use /dev/infiniband/rdma_cm.*modprobe rdma_ucm'
}

test_up_names_the_cause() {
	ip link add spare type veth
	trap 'ip link delete spare' EXIT
	expect_failure 'Name not unique' rdma link add sdr_b type sdr netdev spare
	expect_failure 'another RDMA device is named sdr_b' sdr-rdma up spare --name sdr_b
	expect_failure 'no interface has the address 10.9.9.9' sdr-rdma up 10.9.9.9
	expect_failure 'needs root, with CAP_NET_ADMIN' setpriv --bounding-set -net_admin sdr-rdma up spare
}

test_locked_memory_limit() {
	ulimit -l 8192
	holds 'any(.findings[]; .level == "warning" and (.detail + .advice | test("may lock 8 MiB.*limits.conf")))' \
		unprivileged sdr-rdma doctor --json
}

test_unusable_gid() {
	finds "peer_gid +index 0 \(fe80.* cannot reach.*Use index $(gid_index a) " -x 0 "$(addr b)"
	ip link add bare up type veth peer name bare_peer
	ip link set bare_peer up
	rdma link add sdr_bare type sdr netdev bare
	finds 'gid +sdr_bare has no GID that a router forwards'
	ip link delete bare
}

test_the_chosen_gid_is_the_one_that_is_tried() {
	local index
	trap 'ip address delete 10.9.9.9/32 dev eth_a' EXIT
	ip address add 10.9.9.9/32 dev eth_a
	wait_until 20 grep -qrs 0a09:0909 /sys/class/infiniband/sdr_a/ports/1/gids
	index=$(sdr-rdma status --json | jq '.devices[0].gids[] | select(.address == "10.9.9.9").gid')
	# Nothing routes replies to that address.
	finds 'port +10.0.2.1 is down' -x "$index" "$(addr b)"
	sdr-rdma doctor -x "$(gid_index a)" "$(addr b)"
}

test_a_firewall_may_refuse_other_source_ports() {
	trap 'ip -n r rule delete pref 5' EXIT
	ip -n r rule add pref 5 ipproto udp sport 4793-49151 dport 4792 blackhole
	sysctl -qw net.ipv4.ip_local_port_range='32768 49151'
	sdr-rdma doctor "$(addr b)"
}

test_port_filtered() {
	trap 'ip -n r rule delete pref 5' EXIT
	ip -n r rule add pref 5 ipproto udp dport 4792 blackhole
	finds 'port +10.0.2.1 is up, but UDP port 4792 is filtered' "$(addr b)"
}

test_path_mtu_smaller_than_the_links() {
	trap 'ip -n r link set to_b mtu 9000' EXIT
	ip -n r link set to_b mtu 1437
	warns "mtu +the path's MTU is 1437, and that of eth_a is 9000" "$(addr b 6)"
	ip route add "$(addr b)" via 10.0.1.254 mtu 1437
	holds 'any(.findings[]; .check == "mtu" and .level == "ok")' sdr-rdma doctor --json "$(addr b)"
	ip route delete "$(addr b)"
}

test_send_queue_too_shallow() {
	trap net_path EXIT
	net_path rtt=100
	warns 'queue +a send queue of 128 messages of 64 KiB.*To fill 1 Gb/s, keep [0-9]{3,} ' --rate 1G "$(addr b)"
	warns 'queue .*A QP holds 32768' --rate 100G "$(addr b)"
}

test_key_file_that_the_module_has_not_loaded() {
	trap 'rm /etc/sdr-rdma.key' EXIT
	(umask 077 && sdr-rdma key new >/run/other.key)
	mv /run/other.key /etc/sdr-rdma.key
	warns 'key +sdr_a sends with key .* but has not loaded /etc/sdr-rdma.key.*sdr-rdma apply'
	holds 'any(.findings[]; .check == "key" and .level == "ok")' unprivileged sdr-rdma doctor --json
	sdr-rdma apply
	holds 'any(.findings[]; .check == "key" and .level == "ok")' sdr-rdma doctor --json
}

test_peer_without_a_device() {
	rdma link delete sdr_b
	finds 'port +10.0.2.1 refuses UDP port 4792' "$(addr b)"
}

# Stands in for an earlier release, which answers the same echo.
test_peer_with_another_wire_version() {
	# shellcheck disable=SC2016
	ip netns exec b perl -MSocket -e 'socket(S, AF_INET, SOCK_DGRAM, 0); bind(S, sockaddr_in(4792, INADDR_ANY)) or die $!;
		open(READY, ">/run/answering");
		while ($from = recv(S, $_, 65536, 0)) {
			send(S, pack("CCna12NN", 1, 255, length, substr($_, 4, 12), 9000, 0), 0, $from) }' &
	trap 'kill $!' EXIT
	wait_until 20 test -e /run/answering
	finds 'wire_version +the peer has wire version 1, and this host has 2' "$(addr b)"
}

# rxe works only in the initial namespace, so here b asks about a.
test_peer_with_plain_roce() {
	rdma link delete sdr_a
	on b rdma link add sdr_b type sdr netdev eth_b
	trap 'rdma link delete rxe_a' EXIT
	rdma link add rxe_a type rxe netdev eth_a
	expect_failure 'problem +peer +10.0.1.1 seems to run plain RoCE' on b sdr-rdma doctor "$(addr a)"
}
