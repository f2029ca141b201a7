# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The module's end of the connection that "sdr-rdma doctor" makes.
# kernels: debug 6.1 backports
# tier: quick
# part: host
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

setup() {
	net_up
	devices_up
}

trials() {
	on b rdma resource show cm_id | grep -c LISTEN || true
}

no_trials() {
	(($(trials) == 0))
}

# Asks for a trial, and never takes it.
ask() {
	expect_failure 'REJECTED, error 28' rping -c -a "$(addr b)" -p 0
}

test_exchange_leaves_nothing() {
	holds 'any(.findings[]; .check == "exchange" and .level == "ok")' sdr-rdma doctor --json "$(addr b)"
	wait_until 20 no_trials
}

test_trials_are_limited_and_expire() {
	local askers=() i
	for ((i = 0; i < $(amount 1 20); i++)); do
		ask &
		askers+=($!)
	done
	for i in "${askers[@]}"; do wait "$i"; done
	expect trials "$(trials)" -eq "$(amount 1 16)"
	[[ ${SDR_FULL:-0} == 0 ]] || wait_until 60 no_trials
}

test_device_goes_during_a_trial() {
	ask
	rdma link delete sdr_b
	no_trials
}
