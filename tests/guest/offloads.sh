# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# DMA engines, through the driver in tests/dmaengine, and dma-buf regions.
# kernels: 6.12 backports rt
# tier: quick
# part: device
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

readonly engine=/sys/module/sdr_test_dma/parameters

# engine_up PARAMETER=VALUE...: a new engine, once the module has let go of the last.
engine_up() {
	[[ ! -e $engine ]] || modprobe -r --wait 20000 sdr_test_dma
	modprobe sdr_test_dma "$@"
}

verify() {
	with_ports sdr_verify --messages "$(amount 32 512)" "$@"
}

# The fixed rate gives large batches, however slow the guest is.
setup() {
	net_up
	devices_up
	parameter max_rate 200
	parameter congestion_control fixed
	parameter dma_threshold 1024
	parameter dma_drivers other,sdr_test_dma
	engine_up
}

test_no_engine_is_used_by_default() {
	devices_down
	modprobe -r --wait 20000 sdr_rdma
	devices_up
	parameter dma_threshold 1024
	verify mixed reads
	parameter dma_drivers sdr_test
	verify mixed reads
	expect "bytes through the engine" $(($(counter a dma_copy_bytes) + $(counter b dma_copy_bytes))) -eq 0
	setup
}

test_copies() {
	net_path rtt=4 loss=2
	rises b dma_copy_bytes verify mixed last-byte writes reads
	rises a dma_copy_bytes verify --relaxed mixed flag
	expect "copies redone" "$(counter b dma_fallbacks)" -eq 0
}

test_sums() {
	net_path rtt=200 loss=5
	lock_code xor 2 1
	rises a dma_xor_bytes verify writes
	expect "groups that decoded wrongly" "$(counter b ec_decode_errors)" -eq 0
}

test_errors_are_redone() {
	net_path rtt=4 loss=2
	echo 10 >$engine/fail_one_in
	rises b dma_fallbacks verify mixed writes
	expect "groups that decoded wrongly" "$(counter b ec_decode_errors)" -eq 0
	echo 0 >$engine/fail_one_in
}

test_switch_and_threshold() {
	local before
	before=$(counter b dma_copy_bytes)
	parameter dma off
	verify mixed
	parameter dma on
	parameter dma_threshold 9188
	verify mixed
	parameter dma_threshold 1024
	expect "bytes through the engine" "$(counter b dma_copy_bytes)" -eq "$before"
}

test_stalls() {
	net_path
	lock_code none
	device_tests '' 'OffloadStall.*'
	engine_up terminable=1
	device_tests '' 'OffloadTermination.*'
	modprobe -r --wait 20000 sdr_test_dma
}

test_dmabuf() {
	parameter dmabuf on
	device_tests '' 'OffloadDmabuf.*'
}
