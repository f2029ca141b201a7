#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Data-parallel training with PyTorch and Open MPI, on four ranks that are each far from the others.
#   SDR_MODELS  MB of gradients and steps, "1:50 10:10" by default
# shellcheck source=tests/bench/guest/lib/jobs.sh
. "$(dirname "$0")/lib/jobs.sh"
enter_guest 0
# shellcheck source=tests/guest/lib/mpi.sh
. "$TOP/tests/guest/lib/mpi.sh"

# train PEER MB STEPS
train() {
	# shellcheck disable=SC2054 # The comma is in a value.
	local options=(--mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include 10.0.0.0/16)
	[[ $1 != sdr ]] || options=("${MPI_VERBS[@]}")
	LAYOUT=isolated job_hosts "$1" c d
	job_path "$LOSS"
	mpi_run "${options[@]}" -x LD_PRELOAD="$BUILD/lib/libsdr_nap.so" \
		/usr/bin/python3 "$TOP/tests/bench/guest/training.py" "${@:2}" | tail -n 1
}

for model in ${SDR_MODELS:-1:50 10:10}; do
	first=''
	for peer in $(peers sdr bbr cubic); do
		result=$(train "$peer" "${model%:*}" "${model#*:}") || result=''
		weights=$(jq -r .weights <<<"$result")
		expect "the weights after training over $peer" "${weights:-$first}" = "${first:=$weights}"
		for statistic in mean median; do
			figure "${model%:*} MB of gradients, $statistic" "$peer" ms "$(jq ".${statistic}_ms | round" <<<"$result")"
		done
	done
done
