# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The work that fio does on remote storage. Every block has a checksum: the client checks what it reads,
# and the server what was written.
#   SDR_WORK        of read:1024 write:1024 randread:4 randwrite:4, which are kinds and KiB
#   SDR_PARTS       of deep, with three bandwidth-delay products outstanding; and single, at depth 1
#   SDR_OPERATIONS  how many are timed at depth 1: 300 by default, or those of the first minute
# shellcheck source=tests/bench/guest/lib/jobs.sh
. "$(dirname "${BASH_SOURCE[0]}")/jobs.sh"

OPERATIONS=${SDR_OPERATIONS:-300}
DEEP_MIB=$((RATE * RUN_SECONDS / 8))
# No run needs more.
DISK_MIB=$((DEEP_MIB + OPERATIONS))

# checked_fio FILE KIND KIB ARGUMENT...: every run with the same KIB visits the blocks in the same order.
checked_fio() {
	fio --name job --filename "$1" --rw "$2" --bs "$3k" --size "${SPAN_KIB}k" --verify crc32c --verify_fatal 1 \
		--verify_state_save 0 --output-format json "${@:4}"
}

# server_prepare FILE KIND KIB
server_prepare() {
	if [[ $2 == *read ]]; then
		checked_fio "$1" write "$3" --do_verify 0 --end_fsync 1 >/dev/null
	else
		fallocate --punch-hole --length "${DISK_MIB}M" "$1"
	fi
}

# client_work FILE KIND KIB DEPTH: prints fio's figures.
client_work() {
	local verify=1
	[[ $2 == *read ]] || verify=0
	checked_fio "$1" "$2" "$3" --iodepth "$4" --ioengine libaio --direct 1 --do_verify $verify \
		--runtime $(($4 > 1 ? RUN_SECONDS : 60)) | jq -c ".jobs[0].${2#rand}"
}

# server_check FILE KIND KIB FIGURES
server_check() {
	[[ $2 == *read ]] || checked_fio "$1" "${2/write/read}" "$3" --number_ios "$(jq .total_ios <<<"$4")" >/dev/null
}

work_name() {
	local kind=${1/rand/random }
	if (($2 < 1024)); then echo "$2 KiB ${kind}s"; else echo "$(($2 / 1024)) MiB ${kind}s"; fi
}

# single NAME PEER KIND KIB [LOSS]
single() {
	local result SPAN_KIB=$((OPERATIONS * $4))
	result=$(remote_work "$2" "$3" "$4" 1 "${5:-$LOSS}")
	figure "$1, depth 1, median" "$2${5:+-clean}" ms "$(jq '.clat_ns.percentile."50.000000" / 1e6 | round' <<<"$result")"
	figure "$1, depth 1, p99" "$2${5:+-clean}" ms "$(jq '.clat_ns.percentile."99.000000" / 1e6 | round' <<<"$result")"
}

# deep NAME PEER KIND KIB
deep() {
	local result SPAN_KIB=$((DEEP_MIB * 1024))
	result=$(remote_work "$2" "$3" "$4" $(((3 * RATE * RTT * 125 - 1) / ($4 * 1024) + 1)) "$LOSS")
	figure "$1, three BDPs" "$2" Mb/s "$(jq '.bw_bytes * 8 / 1e5 | round / 10' <<<"$result")"
}

# all_work PEER: the benchmark defines "remote_work PEER KIND KIB DEPTH LOSS", which prints client_work's figures.
all_work() {
	local part work kind kib
	for part in ${SDR_PARTS:-deep single}; do
		for work in ${SDR_WORK:-read:1024 write:1024 randread:4 randwrite:4}; do
			kind=${work%:*} kib=${work#*:}
			$part "$(work_name "$kind" "$kib")" "$1" "$kind" "$kib"
			[[ $part-$1 != single-sdr ]] || single "$(work_name "$kind" "$kib")" sdr "$kind" "$kib" 0
		done
	done
}
