#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What one CPU of 10^9 instructions a second achieves as both ends and the router, with no shaping.
# The programs wait for completion events, since polling would take the only CPU.
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
if [[ -z ${GUEST_KERNEL:-} ]]; then
	MODULES=$("$(dirname "$0")/../../../scripts/guest-kernel" siw)/siw.ko || exit
	export MODULES
fi
enter_guest 0

# rdma_figure bandwidth|message_rate|latency TOOL ARGUMENT...: in Mb/s, millions a second or
# microseconds. Prints nothing if the run fails.
rdma_figure() {
	local kind=$1 tool=$2 output scale=1
	shift 2
	[[ $kind != bandwidth ]] || scale=1000
	[[ $(<"$STATE/type") != siw ]] || set -- -R "$@"
	if output=$(perftest "$tool" --output="$kind" --report_gbits "$@" 2>&1); then
		awk -v scale=$scale 'NF == 1 && $1 ~ /^[0-9.]+$/ {printf "%.5g\n", $1 * scale; exit}' <<<"$output"
	else
		head -n 5 <<<"$output" >&2
	fi
}

# tcp_bulk [ADDRESS-OF-B BYTES]
tcp_bulk() {
	local output address=${1:-$(addr b)}
	server_start b iperf3 -s -1 -B "$address"
	# In a pipe, the start of jq would take a tenth of the run's CPU.
	output=$(client_run a iperf3 -c "$address" -J -C cubic -l 1M -n "${2:-1G}")
	jq '.end.sum_received.bits_per_second // empty | . / 1e3 | round / 1e3' <<<"$output"
}

tls_bulk() {
	server_start b sdr_tls receive @addr@
	client_run a sdr_tls send "$(addr b)"
	cat "$STATE/server.log"
}

# tunnel HOST PEER: its MTU is the largest that fits. Over IPv4, WireGuard adds 60 bytes.
tunnel() {
	on "$1" ip -batch - <<-END
		link add wg0 mtu $(($(<"$STATE/mtu") - 60)) up type wireguard
		address add 192.168.7.$(host_number "$1")/24 dev wg0
	END
	on "$1" wg set wg0 listen-port 51820 private-key "$STATE/key_$1" \
		peer "$(wg pubkey <"$STATE/key_$2")" endpoint "$(addr "$2"):51820" allowed-ips 192.168.7.0/24
}

wireguard_bulk() {
	(umask 077 && wg genkey >"$STATE/key_a" && wg genkey >"$STATE/key_b")
	tunnel a b
	tunnel b a
	tcp_bulk 192.168.7.2 256M
	on a ip link delete wg0
}

# The drivers of AES-GCM that have a user, as a JSON string. Fails if there are none.
gcm_drivers() {
	awk '$1 == "name" {name = $3} $1 == "driver" {driver = $3}
		$1 == "refcnt" && $3 > 1 && name ~ /^(__)?gcm\(aes\)$/ && driver !~ /^cryptd/ {sub(/^__/, "", driver); used[driver]}
		END {for (driver in used) all = all (all ? ", " : "") driver; if (!all) exit 1; print "\"" all "\""}' /proc/crypto
}

# cipher_figure PEER COMMAND...: the driver that COMMAND uses. Looking costs CPU, so this run is not timed.
cipher_figure() {
	local drivers=''
	"${@:2}" >/dev/null &
	while kill -0 $! 2>/dev/null && ! drivers=$(gcm_drivers); do sleep 0.05; done
	wait $!
	figure "AES-GCM in use" "$1" driver "$drivers"
}

# Each peer runs for about a second or more: sdr_rdma moves 1 GiB, as TCP does, and the slow ones less.
# perftest's server calibrates its clock as it ends, which keeps the client waiting for some 10 ms.
bulk() {
	local count=200
	[[ $(<"$STATE/type") != sdr ]] || count=1024
	rdma_figure bandwidth "$1" -e -s 1048576 -n $count -t 16
}

declare -A STREAMS=([cubic]=tcp_bulk [ktls]=tls_bulk [wireguard]=wireguard_bulk)

for mtu in 1500 9000; do
	for peer in $(peers sdr clear rxe siw cubic ktls wireguard); do
		MTU=$mtu peer_up "$peer"
		if [[ -v STREAMS[$peer] ]]; then
			figure "1 MiB SEND, MTU $mtu" "$peer" Mb/s "$("${STREAMS[$peer]}")"
			continue
		fi
		figure "1 MiB SEND, MTU $mtu" "$peer" Mb/s "$(bulk ib_send_bw)"
		figure "1 MiB READ, MTU $mtu" "$peer" Mb/s "$(bulk ib_read_bw)"
		((mtu == 9000)) || continue
		figure "64-byte READ rate" "$peer" M/s "$(rdma_figure message_rate ib_read_bw -e -s 64 -n 20000)"
		figure "64-byte SEND rate" "$peer" M/s "$(rdma_figure message_rate ib_send_bw -e -s 64 -n 20000)"
		figure "64-byte SEND latency" "$peer" us "$(rdma_figure latency ib_send_lat -e -s 64 -n 1000)"
	done
done

for peer in $(peers sdr clear cubic); do
	MTU=9000 peer_up "$peer"
	modprobe sdr_test_pieces
	if [[ $peer == cubic ]]; then
		figure "1 MiB SEND, MTU 9000, in pieces" cubic Mb/s "$(tcp_bulk)"
	else
		figure "1 MiB SEND, MTU 9000, in pieces" "$peer" Mb/s "$(bulk ib_send_bw)"
		figure "1 MiB READ, MTU 9000, in pieces" "$peer" Mb/s "$(bulk ib_read_bw)"
	fi
	modprobe -r sdr_test_pieces
done

for peer in $(peers sdr clear); do
	MTU=9000 peer_up "$peer"
	lock_code mds 32 4
	net_path_batched 1
	figure "1 MiB SEND, MTU 9000, MDS (32,4), 1% loss" "$peer" Mb/s "$(bulk ib_send_bw)"
done

for peer in $(peers sdr ktls); do
	MTU=9000 peer_up "$peer"
	if [[ $peer == sdr ]]; then
		cipher_figure sdr bulk ib_send_bw
	else
		# The module's cipher must not be taken for that of TLS.
		[[ ! -e /sys/module/sdr_rdma ]] || modprobe -r --wait 20000 sdr_rdma
		cipher_figure ktls tls_bulk
	fi
done
