# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What tests and benchmarks use inside a guest. All state is in the guest's kernel or in $STATE,
# so any process or subshell may call any function.

if [[ -z ${GUEST_KERNEL:-} ]]; then
	echo "this script changes the network and loads modules: run it with scripts/guest-run" >&2
	exit 2
fi

STATE=/run/sdr-test
[[ -d $STATE ]] || mkdir $STATE

# shellcheck source=tests/guest/lib/check.sh
. "$TOP/tests/guest/lib/check.sh"
# shellcheck source=tests/guest/lib/net.sh
. "$TOP/tests/guest/lib/net.sh"
# shellcheck source=tests/guest/lib/rdma.sh
. "$TOP/tests/guest/lib/rdma.sh"
# shellcheck source=tests/guest/lib/pair.sh
. "$TOP/tests/guest/lib/pair.sh"
