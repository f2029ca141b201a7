# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Folders and messages shared by the scripts that run on the host.

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
BUILD=$(realpath -m "${BUILD:-$TOP/build}")
SDR_CACHE=${SDR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sdr-rdma}
JOBS=${JOBS:-$(nproc)}
export TOP BUILD SDR_CACHE JOBS
export PATH=$PATH:/usr/sbin:/sbin

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit 2
}

# usage: prints the calling script's opening comment and exits.
usage() {
	sed -n '3,/^[^#]/s/^# \?//p' "$0" >&2
	exit 2
}

# lock PATH: waits for other runs that work on PATH. Held until this shell or subshell exits.
lock() {
	mkdir -p "$(dirname "$1")"
	exec 9>"$1.lock"
	flock 9
}

# logged FILE COMMAND...: runs COMMAND with its output in FILE, whose end is shown if it fails.
logged() {
	local log=$1
	shift
	"$@" >>"$log" 2>&1 && return
	tail -n 40 "$log" >&2
	die "'$1' failed; its output is in $log"
}

# kernel_of ROOT: the release of the newest kernel of the Debian system in that folder.
kernel_of() {
	readlink "$1/vmlinuz" | sed 's/.*vmlinuz-//'
}

# virtio_link FOLDER RANK: QEMU's words for a card that is wired to that of the other rank, 0 or 1.
virtio_link() {
	echo "-netdev dgram,id=link,local.type=unix,local.path=$1/$2,remote.type=unix,remote.path=$1/$((1 - $2))" \
		"-device virtio-net-pci,netdev=link,mac=02:00:00:00:00:0$(($2 + 1)),romfile="
}

# run_two_guests KERNEL KERNEL SCRIPT: wires two guests together, and runs SCRIPT RANK in each. They share a
# folder, for tests/guest/lib/meet.sh. Each has a folder of $OUT, if that is set.
run_two_guests() (
	local kernels=("$1" "$2") rank pids=() pid status=0
	folder=$(mktemp -d)
	trap 'rm -r "$folder"' EXIT
	for rank in 0 1; do
		QEMU_ARGS="-virtfs local,path=$folder,mount_tag=shared,security_model=none $(virtio_link "$folder" $rank)" \
			KERNEL=${kernels[rank]} OUT=${OUT:+$OUT/$rank} "$TOP/scripts/guest-run" "$3" $rank &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid" || status=$?; done
	return $status
)

# summarize FILE...: tallies lines of "pass|fail|skip NAME". Fails if one failed or none passed.
summarize() {
	awk '
		{ count[$1]++ }
		$1 == "fail" { $1 = "FAILED:"; print }
		END {
			if (count["skip"]) print count["skip"], "skipped, for the reasons in tests/skips.txt"
			printf "%d passed, %d failed\n", count["pass"], count["fail"]
			exit count["fail"] || !count["pass"]
		}' "$@"
}

# judge_skips PLACE: turns lines of "RESULT NAME" into "RESULT PLACE NAME". A skip fails unless it
# is listed for PLACE, and a listed case fails if it passes.
judge_skips() {
	awk -v place="$1" '
		FILENAME != "-" { if (!/^#/ && NF > 2 && ($1 == place || $1 == "*")) listed[$2] = 1; next }
		$1 == "skip" && !($2 in listed) { print "fail", place, $2, "(an unlisted skip)"; next }
		$1 == "pass" && ($2 in listed) { print "fail", place, $2, "(passes, but is listed as a skip)"; next }
		{ print $1, place, $2 }' "$TOP/tests/skips.txt" -
}
