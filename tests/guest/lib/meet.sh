# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# For a script that run_two_guests starts in both guests, with $RANK 0 or 1.

# Both guests see this folder.
SHARED=/run/shared

mkdir $SHARED
mount -t 9p -o trans=virtio shared $SHARED
modprobe -a virtio_net rdma_ucm

# meet NAME: waits until the other guest has come this far.
meet() {
	: >"$SHARED/$1-$RANK"
	wait_until 300 test -e "$SHARED/$1-$((1 - RANK))"
}

# only RANK COMMAND...
only() {
	((RANK != $1)) || "${@:2}"
}
