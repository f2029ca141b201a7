# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The provider, as it is built on Debian 12, under conda-forge's libibverbs and programs.
# kernels: 6.12
# tier: full
# part: conda
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"
# shellcheck source=tests/guest/lib/remedy.sh
. "$TOP/tests/guest/lib/remedy.sh"

# activate RELEASE
activate() {
	export CONDA_PREFIX="$SDR_CACHE/conda/rdma-core $1"
	[[ -e $CONDA_PREFIX/complete ]] || fail "there is no $CONDA_PREFIX; run scripts/conda-environments"
}

# on_its_libraries COMMAND...
on_its_libraries() {
	LD_LIBRARY_PATH=$CONDA_PREFIX/lib "$@"
}

# serves RELEASE: sdr_verbs_tests links the provider, and the other programs find it by the driver file.
serves() {
	activate "$1"
	compgen -G "$CONDA_PREFIX/lib/libibverbs.so.1.*.$1.*" || fail "this is not rdma-core $1"
	[[ $(on_its_libraries ldd "$BUILD/bin/sdr_verbs_tests") == *"$CONDA_PREFIX/lib/libibverbs.so.1"* ]] ||
		fail "the host's libibverbs is in use"
	sdr-rdma conda
	net_path
	on_its_libraries with_ports sdr_verbs_tests --gtest_brief=1 --gtest_filter='-Long*:Offload*:Teardown*:*HugePages'
	carries b 40960 pair "$CONDA_PREFIX/bin/ibv_rc_pingpong" -d @dev@ -g @gid@ -n 10 --chk --new_send
	net_path_hostile
	carries b 50000 on_its_libraries with_ports sdr_verify --messages 32 mixed
}

setup() {
	net_up
	devices_up
}

test_doctor_finds_the_environment_and_its_remedy_works() {
	activate 65
	rm -f "$CONDA_PREFIX/etc/libibverbs.d/sdr.driver"
	expect_failure 'No IB devices found' "$CONDA_PREFIX/bin/ibv_devinfo"
	mend '^conda the libibverbs of .* lacks the provider'
	holds '[.findings[] | select(.check == "conda").level] == ["ok"]' sdr-rdma doctor --json
	"$CONDA_PREFIX/bin/ibv_devinfo" -d "$(device a)"
}

test_a_variable_serves_a_read_only_environment() {
	local providers=(/usr/lib/*/libibverbs/libsdr-rdmav65.so)
	activate 65
	rm -f "$CONDA_PREFIX/etc/libibverbs.d/sdr.driver"
	export RDMAV_DRIVERS=${providers[0]%-rdmav65.so}
	"$CONDA_PREFIX/bin/ibv_devinfo" -d "$(device a)"
	holds '[.findings[] | select(.check == "conda").level] == ["ok"]' sdr-rdma doctor --json
}

test_bad_environments_are_refused() {
	local prefix=$STATE/prefix before
	expect_failure 'no conda environment is active' sdr-rdma conda
	expect_failure "cannot find $prefix" sdr-rdma conda "$prefix"
	mkdir -p "$prefix"/{lib,etc/libibverbs.d}
	expect_failure "$prefix has no rdma-core" sdr-rdma conda "$prefix"
	CONDA_PREFIX=$prefix holds 'all(.findings[]; .check != "conda")' sdr-rdma doctor --json

	touch "$prefix"/lib/libibverbs.so.1.{18.65,19.66}.0
	ln -s libibverbs.so.1.19.66.0 "$prefix/lib/libibverbs.so.1"
	expect_failure 'has rdma-core 66, which the provider does not know.*conda install' sdr-rdma conda "$prefix"
	CONDA_PREFIX=$prefix expect_failure 'problem +conda +.* has rdma-core 66' sdr-rdma doctor
	ln -sf libibverbs.so.1.18.65.0 "$prefix/lib/libibverbs.so.1"
	expect_failure 'cannot write .*sdr.driver' unprivileged sdr-rdma conda "$prefix"
	expect "files written" "$(ls "$prefix/etc/libibverbs.d")" = ''

	before=$(</etc/libibverbs.d/sdr.driver)
	ln -s /etc/libibverbs.d/sdr.driver "$prefix/etc/libibverbs.d/"
	sdr-rdma conda "$prefix"
	expect "the host's driver file" "$(</etc/libibverbs.d/sdr.driver)" = "$before"
}

test_rdma_core_57() {
	serves 57
}

test_rdma_core_61() {
	serves 61
}

test_rdma_core_63() {
	serves 63
}

test_rdma_core_64() {
	serves 64
}

test_rdma_core_65() {
	serves 65
}

ROUNDS=$(amount 4 40)
WORDS=131072

# ucx_rank HOST RANK
ucx_rank() {
	local output
	output=$(TIME_LIMIT=$(amount 250 1500) run_on "$1" env LD_LIBRARY_PATH="$CONDA_PREFIX/lib" \
		UCX_TLS=rc_verbs,ud_verbs UCX_NET_DEVICES=@dev@:1 sdr_ucx_exchange "$STATE" "$2" "$ROUNDS" $WORDS)
	[[ $output == *"UCX 1.22."*": $((3 * ROUNDS)) messages are right"* ]] || fail "rank $2 said: $output"
}

ucx_ranks() {
	ucx_rank b 1 &
	ucx_rank a 0
	wait $!
}

test_ucx_moves_checked_data() {
	local bytes=$((ROUNDS * WORDS * 8))
	activate 65
	sdr-rdma conda
	net_path rtt=25 loss=1
	carries a $bytes carries b $bytes ucx_ranks
	carries b 2621440 pair env UCX_TLS=rc_verbs,ud_verbs UCX_NET_DEVICES=@dev@:1 \
		"$CONDA_PREFIX/bin/ucx_perftest" -f -t tag_bw -s 262144 -n 10 -w 1
}
