# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The frame of a guest benchmark: started on the host, it runs again inside a guest. Figures go to
# standard output, one JSON object a line, and progress to standard error.
#   SDR_PEERS    measures only these, of: sdr rxe siw cubic bbr
#   SDR_SECONDS  the measured part of a timed run, 12 by default
#
# Guest time counts instructions, so a figure does not depend on the host's speed or load.

BENCH=$(basename "$0" .sh)
WINDOW_SECONDS=${SDR_SECONDS:-12}
# Start-up is left out: 27 round trips of the longest path.
MARGIN_SECONDS=5

# Shaped paths run at 4 ns an instruction. rxe then needs a third of the CPU for 100 Mb/s; a
# faster CPU would only take longer to emulate.
# shellcheck disable=SC2034
SHAPED_SHIFT=2

# enter_guest SHIFT: on the host, runs this benchmark in a guest and exits. There, it returns.
enter_guest() {
	if [[ -z ${GUEST_KERNEL:-} ]]; then
		# shellcheck source=scripts/lib/common.sh
		. "$(dirname "${BASH_SOURCE[0]}")/../../../../scripts/lib/common.sh"
		local out=$BUILD/bench/guest-$BENCH status=0
		[[ -x $BUILD/bin/sdr_idle ]] || die "$BUILD is not built; 'make bench BENCH=$BENCH' does that"
		rm -rf "$out"
		KERNEL=6.12 ICOUNT=$1 MEM=${MEM:-4G} LIMIT=${LIMIT:-7200} OUT=$out "$TOP/scripts/guest-run" "$0" >&2 || status=$?
		[[ ! -e $out/figures ]] || cat "$out/figures"
		exit $status
	fi
	# shellcheck source=tests/guest/lib/guest.sh
	. "$TOP/tests/guest/lib/guest.sh"
	loud_failures
	WHERE="guest, $((1 << $1)) ns an instruction"
	# On a shaped path, a program that polls shares the idle time with these, which are far cheaper
	# to emulate. Elsewhere there is one, as a crowd of them delays wake-ups.
	for _ in $(seq $(($1 == SHAPED_SHIFT ? 12 : 1))); do
		sdr_idle &
		disown
	done
	modprobe tcp_bbr
	# Peers may fail on a path that they were not made for. sdr_rdma may not.
	trap '[[ ! -e $STATE/sdr-failed ]] || exit 1' EXIT
}

peer_name() {
	case $1 in
	sdr) echo sdr_rdma ;;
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
	[[ -n $4 || $2 != sdr ]] || : >"$STATE/sdr-failed"
	printf '{"bench":"%s","case":"%s","peer":"%s","value":%s,"unit":"%s","where":"%s"}\n' \
		"$BENCH" "$1" "$peer" "${4:-null}" "$3" "$WHERE" >>/out/figures
	printf '  %-10s %-48s %s\n' "$peer" "$1" "${4:-failed}${4:+ $3}" >&2
}

# calculate EXPRESSION
calculate() {
	awk "BEGIN {printf \"%.5g\n\", $1}"
}

# peer_up PEER [MORE-HOSTS...]: a new network, with its devices. rxe and siw need the initial namespace.
peer_up() {
	local host
	case $1 in
	rxe | siw) net_up shared ;;
	*) net_up ;;
	esac
	for host in "${@:2}"; do net_add_host "$host"; done
	for host in $(net_hosts); do
		on "$host" sysctl -qw net.ipv4.tcp_{r,w}mem='4096 1048576 268435456'
	done
	[[ $1 == cubic || $1 == bbr ]] || devices_up "$1"
}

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

# rdma_goodput TOOL ARGUMENT...: the steady rate of 64 KiB messages, 512 deep, in Mb/s.
# perftest polls without a pause, so it gets only a part of the time that the kernel leaves.
# Its queue is deep enough to bridge the rest.
rdma_goodput() (
	chrt --idle -p 0 $BASHPID
	rdma_figure bandwidth "$@" -s 65536 -t 512 -D $((WINDOW_SECONDS + 2 * MARGIN_SECONDS)) -f $MARGIN_SECONDS
)

# tcp_figure cubic|bbr ARGUMENT...: iperf3's rate at the receiver, in Mb/s.
tcp_figure() {
	local output
	server_start b iperf3 -s -1 -B @addr@
	if output=$(client_run a iperf3 -c "$(addr b)" -B @addr@ -J -C "$@"); then
		jq '.end.sum_received.bits_per_second // empty | . / 1e3 | round / 1e3' <<<"$output"
	fi
}

# write_goodput PEER: the steady rate of RDMA WRITEs or of a TCP stream.
write_goodput() {
	case $1 in
	cubic | bbr) tcp_figure "$1" -O $MARGIN_SECONDS -t "$WINDOW_SECONDS" ;;
	*) rdma_goodput ib_write_bw ;;
	esac
}
