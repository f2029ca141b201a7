# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Hosts a, b, c... around a router r, and the path between them.
#
#   a: eth_a 10.0.1.1 fd00:1::1 --- to_a [r] to_b --- eth_b 10.0.2.1 fd00:2::1 :b
#
# Each host's bottleneck is on its own interface and the impairments are on the router's, so a
# packet that is lost has used the link first.

# on HOST COMMAND...: a host without a namespace of its own lives in the initial one.
on() {
	local host=$1
	shift
	if [[ ! -e /run/netns/$host ]]; then
		"$@"
	elif [[ $1 == ip || $1 == tc ]]; then
		# One program fewer to start, which takes a second on the debug kernel.
		"$1" -n "$host" "${@:2}"
	else
		ip netns exec "$host" "$@"
	fi
}

host_number() {
	echo $(($(printf %d "'$1") - 96))
}

# addr HOST [4|6]: its address, by default of the version in $IP_VERSION, or else 4.
addr() {
	if [[ ${2:-${IP_VERSION:-4}} == 4 ]]; then
		echo "10.0.$(host_number "$1").1"
	else
		echo "fd00:$(host_number "$1")::1"
	fi
}

net_hosts() {
	[[ ! -e $STATE/hosts ]] || echo "$(<"$STATE/hosts")"
}

net_is_shared() {
	[[ -e $STATE/shared ]]
}

# net_up [isolated|shared]: a new network of hosts a and b, with an MTU of $MTU, or else 9000.
# By default a is in the initial namespace, where kernel consumers run, and b has its own.
#   isolated  both have their own
#   shared    both are in the initial one, the only one that rxe knows; rdma_cm refuses this
# shellcheck disable=SC2120
net_up() {
	net_down
	modprobe -a veth sch_tbf sch_netem
	echo "${MTU:-9000}" >"$STATE/mtu"
	ip netns add r
	on r sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 net.ipv6.conf.default.accept_dad=0
	sysctl -qw net.core.netdev_max_backlog=100000
	case ${1:-} in
	'') net_add_host a initial && net_add_host b ;;
	isolated) net_add_host a && net_add_host b ;;
	shared) net_add_host a initial && net_add_host b initial && net_share ;;
	*) fail "net_up: no layout named $1" ;;
	esac
}

# net_add_host LETTER [initial]: neighbours are static, so that loss never stalls their discovery.
net_add_host() {
	local host=$1 dev=eth_$1 n mtu namespace=1
	n=$(host_number "$host")
	mtu=$(<"$STATE/mtu")
	local mac router_mac
	printf -v mac 02:00:00:00:%02x:01 "$n"
	router_mac=${mac%01}fe
	if [[ ${2:-} != initial ]]; then
		ip netns add "$host" || return
		namespace=$host
	fi
	echo "$host" >>"$STATE/hosts"
	ip -n r -batch - <<-END || return
		link add to_$host address $router_mac mtu $mtu up type veth peer name $dev address $mac mtu $mtu netns $namespace
		address add 10.0.$n.254/24 dev to_$host
		address add fd00:$n::fe/64 dev to_$host nodad
		neighbour replace 10.0.$n.1 lladdr $mac dev to_$host
		neighbour replace fd00:$n::1 lladdr $mac dev to_$host
	END
	on "$host" ip -batch - <<-END
		link set lo up
		link set $dev up
		address add 10.0.$n.1/24 dev $dev
		address add fd00:$n::1/64 dev $dev nodad
		neighbour replace 10.0.$n.254 lladdr $router_mac dev $dev
		neighbour replace fd00:$n::fe lladdr $router_mac dev $dev
		route add 10.0.0.0/16 via 10.0.$n.254 metric $n
		route add fd00::/16 via fd00:$n::fe metric $n
	END
}

# Looks at table 101 before the local one, so that packets between a and b go through the router.
net_share() {
	local version
	: >"$STATE/shared"
	sysctl -qw net.ipv4.conf.{eth_a,eth_b}.accept_local=1
	for version in 4 6; do
		ip -$version -batch - <<-END || return
			rule add pref 100 lookup local
			rule del pref 0
			rule add pref 10 iif lo lookup 101
		END
	done
	ip -batch - <<-END
		route add 10.0.2.1 via 10.0.1.254 src 10.0.1.1 table 101
		route add 10.0.1.1 via 10.0.2.254 src 10.0.2.1 table 101
		route add fd00:2::1 via fd00:1::fe src fd00:1::1 table 101
		route add fd00:1::1 via fd00:2::fe src fd00:2::1 table 101
	END
}

# net_down: removes the RDMA devices, hosts and router, if there are any.
net_down() {
	local host version
	[[ -e /run/netns/r ]] || return 0
	devices_down
	for host in $(net_hosts); do
		# A namespace goes in the background, which is too late for a name in the initial one.
		if [[ -e /sys/class/net/eth_$host ]]; then ip link delete "eth_$host"; fi
	done
	ip -all netns delete
	if net_is_shared; then
		for version in 4 6; do
			ip -$version -batch - <<-END
				rule del pref 10
				rule add pref 0 lookup local
				rule del pref 100
			END
		done
	fi
	rm -f "$STATE"/{hosts,shared,mtu}
}

# net_path [NAME=VALUE...]: the same path in each direction, in place of the earlier one.
#   rate     Mb/s of the bottleneck, which has one round trip of buffer
#   rtt      round trip, in ms
#   jitter   ms each way; it reorders packets
#   loss, duplicate, corrupt, reorder   per cent; a reordered packet skips the delay
# shellcheck disable=SC2120 # Other files pass the settings.
net_path() {
	local rate='' rtt=0 jitter=0 reorder='' setting impairments='' host mtu
	for setting; do
		case ${setting%%=*} in
		rate | rtt | jitter | reorder) local "${setting?}" ;;
		loss | duplicate | corrupt) impairments+=" ${setting/=/ }%" ;;
		*) fail "net_path: no setting named ${setting%%=*}" ;;
		esac
	done
	[[ -z $reorder || $rtt != 0 ]] || fail "net_path: reorder needs rtt"
	mtu=$(<"$STATE/mtu")
	local queue_bytes=$((${rate:-0} ? rate * rtt * 125 + 100000 : 1 << 28))
	local bottleneck router=''
	for host in $(net_hosts); do
		bottleneck=$(no_qdisc "eth_$host")
		router+=$(no_qdisc "to_$host")$'\n'
		if (($#)); then
			# netem takes a GSO batch as one packet. tbf cuts up what exceeds its "mtu", so it is there
			# even when no rate is asked for. Its second packet of burst makes up for late timers.
			bottleneck+=$'\n'"qdisc add dev eth_$host root handle 1: tbf rate ${rate:-100000}mbit"
			bottleneck+=" burst $((2 * mtu + 100)) peakrate 200gbit mtu $((mtu + 100)) limit $queue_bytes"
			router+="qdisc add dev to_$host root handle 1: netem limit 1000000"
			router+=" delay $((rtt * 500))us ${jitter}ms ${reorder:+reorder $reorder%} $impairments"$'\n'
		fi
		on "$host" tc -batch - <<<"$bottleneck" || return
	done
	on r tc -batch - <<<"$router"
}

# net_cut_small_batches: until the next net_up. net_path leaves a batch whole if all of it fits the
# MTU, so one loss would take all the parity of a group of small messages.
net_cut_small_batches() {
	local host
	for host in $(net_hosts); do
		on "$host" ethtool -K "eth_$host" tx-udp-segmentation off >/dev/null || return
	done
}

# net_path_batched LOSS: per cent of single packets, at the least cost in CPU. Batches are cut up only
# on their way out of the router, and merged again on arrival, as NICs would do.
net_path_batched() {
	local host mtu
	mtu=$(<"$STATE/mtu")
	net_path
	net_gro
	for host in $(net_hosts); do
		on r tc -batch - <<-END
			qdisc add dev to_$host root handle 1: tbf rate 1000gbit burst 1m peakrate 2000gbit mtu $((mtu + 100)) limit 256m
			qdisc add dev to_$host parent 1:1 netem limit 1000000 loss $1%
		END
	done
}

# no_qdisc INTERFACE: tc commands that remove its qdisc. Deleting alone fails if it has none.
no_qdisc() {
	printf 'qdisc replace dev %s root handle fffe: pfifo\nqdisc delete dev %s root\n' "$1" "$1"
}

# net_dropped HOST: packets that the router has dropped on their way to HOST since net_path.
net_dropped() {
	tc -n r -s -j qdisc show dev "to_$1" | jq '.[0].drops'
}

# net_forwarded HOST: bytes that the router has sent to HOST.
net_forwarded() {
	on r cat "/sys/class/net/to_$1/statistics/tx_bytes"
}

# net_gro: merges arriving packets as a NIC would. veth does so only if its peer has no TSO.
net_gro() {
	local host
	for host in $(net_hosts); do
		on r ethtool -K "to_$host" tso off >/dev/null && on "$host" ethtool -K "eth_$host" gro on || return
	done
}
