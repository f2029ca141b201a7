# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Completion for sdr-rdma, rdma_stat and rdma_perf. Commands and options come from their --help.

_sdr_rdma_names_in() {
	local path
	for path in "$1"/*; do
		[[ ! -d $path ]] || echo "${path##*/}"
	done
}

# _sdr_rdma_candidates CURRENT PREVIOUS
_sdr_rdma_candidates() {
	local tool=${COMP_WORDS[0]} command=()
	[[ $tool != *sdr-rdma || $COMP_CWORD == 1 ]] || command=("${COMP_WORDS[1]}")
	[[ ${command[*]} != key || $COMP_CWORD == 2 ]] || command+=("${COMP_WORDS[2]}")
	if [[ $1 == -* ]]; then
		"$tool" "${command[@]}" --help 2>/dev/null | grep -oE '^  (-.,)?--[a-z-]+' | grep -oE -- '--.*'
		return
	fi
	case $2 in
	-T | --test) echo allreduce ec_stats latency ;;
	-C | --congestion) cat /proc/sys/net/ipv4/tcp_available_congestion_control ;;
	-d | --device | demote | down | status) _sdr_rdma_names_in /sys/class/infiniband ;;
	up | switch) _sdr_rdma_names_in /sys/class/net ;;
	doctor) compgen -A hostname ;;
	*sdr-rdma | key) "$tool" "${command[@]}" --help | sed -nE '/^Subcommands:/,$s/^  ([a-z]+) .*/\1/p' ;;
	esac
}

_sdr_rdma() {
	mapfile -t COMPREPLY < <(compgen -W "$(_sdr_rdma_candidates "$2" "$3")" -- "$2")
}

complete -o default -F _sdr_rdma sdr-rdma rdma_stat rdma_perf
