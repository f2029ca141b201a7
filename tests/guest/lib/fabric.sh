# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Switch ports and equal-cost paths for the network of net.sh, and a stream of data from b to a.

# shaper MBIT BYTES: a tbf that cuts GSO batches into packets. Its burst makes up for late timers.
shaper() {
	local mtu
	mtu=$(<"$STATE/mtu")
	echo "tbf rate $1mbit burst $((2 * mtu + 100 + $1 * 10)) peakrate 200gbit mtu $((mtu + 100)) limit $2"
}

# router_path MBIT RTT-MS [NETEM-ARGUMENT...]: on a new network, gives the router's way to each host a
# bottleneck, with a round trip of buffer and at least 256 KiB, and then delay and impairments.
router_path() {
	local host bytes=$(($1 * $2 * 125))
	for host in $(net_hosts); do
		ip -n r link add "queue_$host" up mtu "$(<"$STATE/mtu")" type ifb
		tc -n r -batch - <<-END
			qdisc add dev queue_$host root $(shaper "$1" $((bytes > 262144 ? bytes : 262144)))
			qdisc add dev to_$host root netem limit 1000000 delay $(($2 * 500))us ${*:3}
			qdisc add dev to_$host clsact
			filter add dev to_$host egress matchall action mirred egress redirect dev queue_$host
		END
	done
}

# router_bottleneck MBIT BYTES RTT-MS: on the way to a. All the delay is on the way back.
router_bottleneck() {
	local host
	on r tc -batch - <<-END
		$(no_qdisc to_a)
		qdisc add dev to_a root handle 1: $(shaper "$1" "$2")
	END
	for host in $(net_hosts); do
		[[ $host == a || $3 == 0 ]] || on r tc qdisc replace dev "to_$host" root netem limit 100000 delay "$3ms"
	done
}

# switch_value INTERFACE NAME: an option or statistic of the dcp qdisc on the router.
switch_value() {
	on r sdr-rdma switch "$1" --json | jq -e ".$2"
}

# ecmp_up MBIT RTT-MS: the router hashes whatever it forwards over path0 to path3, of MBIT each, to
# a second router m, which delays it and hands it back.
ecmp_up() {
	local i hops=''
	ip netns add m
	on m sysctl -qw net.ipv4.ip_forward=1
	on r sysctl -qw net.ipv4.fib_multipath_hash_policy=1
	for i in 0 1 2 3 4; do
		ip -n r -batch - <<-END
			link add path$i address 02:00:00:01:0$i:01 mtu 9000 up type veth peer name path$i address 02:00:00:01:0$i:02 mtu 9000 netns m
			address add 10.1.$i.1/24 dev path$i
			neighbour replace 10.1.$i.2 lladdr 02:00:00:01:0$i:02 dev path$i
		END
		ip -n m -batch - <<-END
			link set path$i up
			address add 10.1.$i.2/24 dev path$i
			neighbour replace 10.1.$i.1 lladdr 02:00:00:01:0$i:01 dev path$i
		END
	done
	for i in 0 1 2 3; do
		hops+=" nexthop via 10.1.$i.2"
		echo "qdisc add dev path$i root $(shaper "$1" $(($1 * $2 * 125 + 50000)))"
	done >"$STATE/paths"
	tc -n r -batch "$STATE/paths"
	ip -n m route add default via 10.1.4.1
	tc -n m qdisc add dev path4 root netem limit 100000 delay $(($2 * 500))us
	ip -n r -batch - <<-END
		route add default table 100 $hops
		rule add pref 50 iif to_a lookup 100
		rule add pref 51 iif to_b lookup 100
	END
}

# black_hole add|delete path|ports: path0, or 4 of the 16 source ports, in both directions.
black_hole() {
	if [[ $2 == path ]]; then
		ip -n m rule "$1" pref 10 iif path0 ipproto udp blackhole
	else
		ip -n m rule "$1" pref 10 ipproto udp sport 49153-49156 blackhole
	fi
}

# pause SECONDS, without starting a program.
pause() {
	[[ -p $STATE/silence ]] || mkfifo "$STATE/silence"
	read -rt "$1" <>"$STATE/silence" || true
}

# sample: sets PLACED to the bytes that have reached a's memory, and NOW_US to the time.
sample() {
	local counters=/sys/class/infiniband/sdr_a/ports/1/counters direct held
	read -r direct <$counters/placed_direct_bytes
	read -r held <$counters/placed_held_bytes
	NOW_US=${EPOCHREALTIME/./}
	PLACED=$((direct + held))
}

# wait_for_bytes TOTAL: until that many have reached a's memory.
wait_for_bytes() {
	local deadline=$((SECONDS + 120))
	while sample && ((PLACED < $1)); do
		((SECONDS < deadline)) || fail "$PLACED bytes arrived, not $1"
		pause 0.005
	done
}

# stream_start: b sends to a until stream_stop. Returns when the first data has arrived.
# Without -Q 1, -e makes perftest ask for one completion a queue, which then runs dry for a round trip.
stream_start() {
	local command=(ib_send_bw -d @dev@ -x @gid@ -F -e -s 262144 -t 64 -Q 1 -r 256 -n 100000 -p 18600)
	server_start a "${command[@]}"
	sample
	run_on b "${command[@]}" "$(addr a 4)" >"$STATE/stream.log" 2>&1 &
	STREAM=$!
	wait_for_bytes $((PLACED + 1))
}

# Fails if the sender has ended by itself, which only an error makes it do.
stream_stop() {
	pkill -P "$STREAM" || fail "the stream ended: $(<"$STATE/stream.log")"
	wait "$STREAM" || true
	server_stop
}

# stream_kbps SECONDS: the rate at which data reaches a's memory.
stream_kbps() {
	sample
	local bytes=$PLACED start=$NOW_US
	pause "$1"
	sample
	echo $(((PLACED - bytes) * 8000 / (NOW_US - start)))
}
