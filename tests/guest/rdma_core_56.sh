# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The provider, as it is built on Debian 12, under Debian 13's libibverbs and programs.
# kernels: 6.12
# tier: full
# part: apps
# timeout: 3600
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"
# shellcheck source=tests/guest/lib/pyverbs.sh
. "$TOP/tests/guest/lib/pyverbs.sh"

SYSTEM=$SDR_CACHE/debian13
LIBRARIES=$SYSTEM/usr/lib/x86_64-linux-gnu

setup() {
	[[ -e $SYSTEM/etc/sdr-debian13 ]] || fail "there is no Debian 13; run 'scripts/debian13 true'"
	net_up
	devices_up
}

# in_debian13 COMMAND...: with that system's loader and libraries.
in_debian13() {
	"$LIBRARIES/ld-linux-x86-64.so.2" --library-path "$LIBRARIES" "$@"
}

test_device() {
	[[ $(in_debian13 --list "$BUILD/bin/sdr_verbs_tests") == *"$LIBRARIES/libibverbs.so.1"* ]] ||
		fail "the host's libibverbs is in use"
	compgen -G "$LIBRARIES/libibverbs.so.1.*.56.*" || fail "this is not rdma-core 56"
	with_ports in_debian13 "$BUILD/bin/sdr_verbs_tests" --gtest_brief=1 \
		--gtest_filter='-Long*:Offload*:Teardown*:*HugePages'
}

test_data() {
	net_path_hostile
	carries b 50000 with_ports in_debian13 "$BUILD/bin/sdr_verify" --messages 32 mixed
}

test_pyverbs() {
	[[ -d $SYSTEM/usr/lib/python3/dist-packages/pyverbs ]] ||
		fail "run 'scripts/debian13 apt-get install python3-pyverbs'"
	net_path
	huge_pages 8
	pyverbs_copy "$SYSTEM"
	# These crash Python on any device but NVIDIA's.
	rm "$PYVERBS"/tests/test_mlx5_*
	pyverbs_passes 115 skips-56.txt in_debian13 "$SYSTEM/usr/bin/python3"
}
