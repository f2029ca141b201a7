# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Coded traffic on a lossy path, for things to vanish under.
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

VERBS_ROUNDS=$(amount 2 50)
export VERBS_ROUNDS

lose_packets_to() {
	on r tc qdisc replace dev "to_$1" root netem delay 2ms loss 5%
}

coded_network_up() {
	net_up
	modprobe sdr_rdma initial_mode=mds
	devices_up
	lose_packets_to a
	lose_packets_to b
}
