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

# ask COUNT: asks for trials, and never takes them. One program asks for all, before the first expires.
ask() {
	expect offers "$(cmtime -s "$(addr b)" -p 0 -c "$1" | grep -c 'REJECTED, error: 28')" -eq "$1"
}

test_exchange_leaves_nothing() {
	holds 'any(.findings[]; .check == "exchange" and .level == "ok")' sdr-rdma doctor --json "$(addr b)"
	wait_until 20 no_trials
}

test_trials_are_limited_and_expire() {
	ask "$(amount 1 20)"
	expect trials "$(trials)" -eq "$(amount 1 16)"
	[[ ${SDR_FULL:-0} == 0 ]] || wait_until 60 no_trials
}

test_device_goes_during_a_trial() {
	ask 1
	rdma link delete sdr_b
	no_trials
}
