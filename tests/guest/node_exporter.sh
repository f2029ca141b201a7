# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Prometheus' node exporter reads the port's state and counters as they are.
# kernels: 6.12
# tier: full
# part: host
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

setup() {
	net_up
	devices_up
}

# metric NAME LABEL: its value in the last scrape, as a whole number.
metric() {
	awk -v name="$1{" -v label="$2" 'index($1, name) == 1 && index($1, label) {printf "%d", $2}' "$STATE/metrics"
}

test_port_counters() {
	counts a port_rcv_packets 10 on b sdr_packets data "$(addr a)" --size 1000 --count 10 --batch
	server_start a prometheus-node-exporter --collector.disable-defaults --collector.infiniband \
		--web.listen-address 127.0.0.1:9100
	busybox wget -qO "$STATE/metrics" http://127.0.0.1:9100/metrics
	server_stop
	expect success "$(metric node_scrape_collector_success infiniband)" = 1
	expect "the port's state" "$(metric node_infiniband_state_id sdr_a)" = 4
	expect packets "$(metric node_infiniband_port_packets_received_total sdr_a)" = 10
	expect bytes "$(metric node_infiniband_port_data_received_bytes_total sdr_a)" = 10000
}
