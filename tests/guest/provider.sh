# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The provider declines a libibverbs that it does not know, and doctor says why no device is listed.
# kernels: 6.12
# tier: quick
# part: host

REFUSAL='sdr_rdma: no sdr device is listed, since the provider does not know'

setup() {
	net_up
	devices_up
}

# with_library NAME COMMAND...: COMMAND runs on a copy of the host's libibverbs that has this name.
with_library() {
	local folder=$STATE/$1
	mkdir -p "$folder"
	cp /usr/lib/*/libibverbs.so.1 "$folder/$1"
	[[ -e $folder/libibverbs.so.1 ]] || ln -s "$1" "$folder/libibverbs.so.1"
	LD_LIBRARY_PATH=$folder "${@:2}"
}

# with_added_operation INDEX COMMAND...
with_added_operation() {
	SDR_ADDED_OP=$1 LD_PRELOAD=$BUILD/lib/libsdr_other_table.so "${@:2}"
}

test_an_unknown_release_is_refused() {
	local release
	for release in 38 66; do
		expect_failure "^$REFUSAL .*libibverbs.so.1.14.$release.0. Use rdma-core 39 to 65.*No IB devices found" \
			with_library libibverbs.so.1.14.$release.0 ibv_devinfo
	done
	expect_failure 'problem +provider +/.* is from rdma-core 66, which the provider does not know' \
		with_library libibverbs.so.1.14.66.0 sdr-rdma doctor
}

test_an_unknown_table_is_refused() {
	local index
	# Near the start, in the middle, and before the last operation.
	for index in 1 40 75; do
		expect_failure "^$REFUSAL.*No IB devices found" with_added_operation $index ibv_devinfo
	done
	expect_failure 'problem +provider +/.* differs from every rdma-core that the provider knows' \
		with_added_operation 40 sdr-rdma doctor
}

# A container's runtime may mount the file under its short name, and a vendor numbers as it likes.
test_a_known_table_is_served_under_any_name() {
	local name
	for name in libibverbs.so.1 libibverbs.so.1.16.62.0; do
		[[ $(with_library $name ibv_devinfo -d "$(device a)") == *PORT_ACTIVE* ]]
	done
}

test_doctor_names_a_missing_file() {
	providers=(/usr/lib/*/libibverbs/libsdr-rdmav*.so)
	mv /etc/libibverbs.d/sdr.driver /run/
	expect_failure 'problem +provider +/etc/libibverbs.d/sdr.driver is missing' sdr-rdma doctor
	mv /run/sdr.driver /etc/libibverbs.d/
	trap 'mv /run/libsdr-rdmav*.so "${providers[0]%/*}"' EXIT
	mv "${providers[@]}" /run/
	expect_failure 'problem +provider +the provider libsdr-rdmav[0-9]+.so is not installed' sdr-rdma doctor
}
