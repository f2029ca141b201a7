# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The frame of a guest benchmark: started on the host, it runs again inside a guest. Figures go to
# standard output, one JSON object a line, and progress to standard error.
#   SDR_PEERS    measures only these, of: sdr rxe siw cubic bbr; and in cpu_cost, clear
#                (sdr_rdma with encryption off), ktls and wireguard
#   SDR_SECONDS  the length of a timed run, 12 by default
#   SDR_MTU      1500 by default
#
# Guest time counts instructions, so a figure does not depend on the host's speed or load.

BENCH=$(basename "$0" .sh)
RUN_SECONDS=${SDR_SECONDS:-12}
# shellcheck disable=SC2034 # For net_up.
MTU=${SDR_MTU:-1500}
TCP_BUFFERS='4096 1048576 268435456'

# start_guests SHIFT|none|two
start_guests() {
	local -x MEM=${MEM:-4G} LIMIT=${LIMIT:-14400}
	if [[ $1 == two ]]; then
		CPUS=1 SLOWDOWN=$SLOWDOWN run_two_guests 6.12 6.12 "$0"
	else
		KERNEL=6.12 ICOUNT=${1#none} "$TOP/scripts/guest-run" "$0"
	fi
}

# enter_guest SHIFT: on the host, runs this benchmark in a guest and exits. There, it returns. With a
# SHIFT of "none" the guest has two CPUs, and the host's clock. With "two" there are two guests, whose
# clocks both follow the host's, $SLOWDOWN times slower.
enter_guest() {
	if [[ -z ${GUEST_KERNEL:-} ]]; then
		# shellcheck source=scripts/lib/common.sh
		. "$(dirname "${BASH_SOURCE[0]}")/../../../../scripts/lib/common.sh"
		local out=$BUILD/bench/guest-$BENCH status=0
		[[ -x $BUILD/bin/sdr_idle ]] || die "$BUILD is not built; 'make bench BENCH=$BENCH' does that"
		rm -rf "$out"
		OUT=$out start_guests "$1" >&2 || status=$?
		find "$out" -name figures -exec cat {} +
		exit $status
	fi
	# shellcheck source=tests/guest/lib/guest.sh
	. "$TOP/tests/guest/lib/guest.sh"
	# shellcheck source=tests/guest/lib/fabric.sh
	. "$TOP/tests/guest/lib/fabric.sh"
	loud_failures
	if [[ $1 == none ]]; then
		WHERE="guest, two CPUs"
	elif [[ $1 == two ]]; then
		WHERE="two guests, with clocks $SLOWDOWN times slower than the host's"
	else
		WHERE="guest, $((1 << $1)) ns an instruction"
		sdr_idle &
		disown
	fi
	# There is no udev to load the fast ciphers.
	modprobe -a tcp_bbr aesni-intel chacha-x86_64 poly1305-x86_64
	# Peers may fail on a path that they were not made for. sdr_rdma may not.
	trap '[[ ! -e $STATE/sdr-failed ]] || exit 1' EXIT
}

peer_name() {
	case $1 in
	sdr) echo sdr_rdma ;;
	clear) echo "sdr_rdma, clear" ;;
	sdr-clean) echo "sdr_rdma, no loss" ;;
	ktls) echo "kernel TLS" ;;
	wireguard) echo WireGuard ;;
	cubic | bbr) echo "TCP ${1^^}" ;;
	*) echo "$1" ;;
	esac
}

# peers NAME...: those of them that are to be measured.
peers() {
	local peer
	for peer; do
		[[ " ${SDR_PEERS:-$peer} " != *" $peer "* ]] || echo "$peer"
	done
}

# figure CASE PEER UNIT VALUE: an empty value is a run that failed, and is written as null.
figure() {
	local peer
	peer=$(peer_name "$2")
	[[ -n $4 || $2 != sdr* && $2 != clear ]] || : >"$STATE/sdr-failed"
	printf '{"bench":"%s","case":"%s","peer":"%s","value":%s,"unit":"%s","where":"%s"}\n' \
		"$BENCH" "$1" "$peer" "${4:-null}" "$3" "$WHERE" >>/out/figures
	printf '  %-10s %-48s %s\n' "$peer" "$1" "${4:-failed}${4:+ $3}" >&2
}

# calculate EXPRESSION
calculate() {
	awk "BEGIN {printf \"%.5g\n\", $1}"
}

# peer_up PEER [MORE-HOSTS...]: a new network in $LAYOUT, with its devices. rxe and siw need the initial namespace.
peer_up() {
	local host
	case $1 in
	rxe | siw) net_up shared ;;
	*) net_up "${LAYOUT:-}" ;;
	esac
	for host in "${@:2}"; do net_add_host "$host"; done
	for host in $(net_hosts); do
		on "$host" sysctl -qw net.ipv4.tcp_{r,w}mem="$TCP_BUFFERS"
	done
	case $1 in
	sdr) devices_up && parameter encryption on ;;
	clear) devices_up && parameter encryption off ;;
	rxe | siw) devices_up "$1" ;;
	esac
}

# run_flows PEER|VERB TARGET "SENDER..." ARGUMENT...: leaves the result of sdr_flows for "result".
run_flows() {
	local kind=$1 host ends=()
	[[ $kind != sdr && $kind != rxe ]] || kind='write'
	for host in $2 $3; do
		if [[ $kind != cubic && $kind != bbr ]]; then
			ends+=("$(device "$host"):$(gid_index "$host")")
		elif [[ -e /run/netns/$host ]]; then
			ends+=("/run/netns/$host:$(addr "$host")")
		else
			ends+=("/proc/1/ns/net:$(addr "$host")")
		fi
	done
	# Without priority, a wake-up can wait for the task that fills idle time.
	chrt -f 1 sdr_flows --kind "$kind" "${@:4}" "${ends[@]}" >"$STATE/$1.json" || true
}

# result PEER|VERB JQ-EXPRESSION: prints nothing if that run failed.
result() {
	jq "$2 | . * 1e3 | round / 1e3" "$STATE/$1.json"
}

# goodput PEER|VERB: the Mb/s that b's program gets from a's, from connecting on.
goodput() {
	run_flows "$1" b a --seconds "$RUN_SECONDS"
	result "$1" .mbps
}

# total COUNTER HOST...
total() {
	local host sum=0
	for host in "${@:2}"; do sum=$((sum + $(counter "$host" "$1"))); done
	echo $sum
}
