# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Prometheus' node exporter reads the port's state and counters as they are, and rdma_stat's metrics.
# kernels: 6.12
# tier: full
# part: host
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"
# shellcheck source=tests/guest/lib/monitoring.sh
. "$TOP/tests/guest/lib/monitoring.sh"

FOLDER=/var/lib/prometheus/node-exporter

setup() {
	net_up
	devices_up
}

# scrape OPTION...: of the node exporter, which runs as its own user.
scrape() {
	server_start a setpriv --reuid=65534 --regid=65534 --clear-groups prometheus-node-exporter \
		--collector.disable-defaults --web.listen-address 127.0.0.1:9100 "$@"
	busybox wget -qO "$STATE/metrics" http://127.0.0.1:9100/metrics
	server_stop
}

# Runs the command of the documented line for cron.
scrape_rdma_stat() {
	mkdir -p $FOLDER
	sh -c "$(sed -n 's/^\* \* \* \* \* root //p' "$TOP/Documentation/monitoring.md")"
	promtool check metrics <$FOLDER/sdr_rdma.prom
	scrape --collector.textfile --collector.textfile.directory $FOLDER
	grep -x 'node_textfile_scrape_error 0' "$STATE/metrics"
	expect series "$(grep -c ^sdr_rdma_ "$STATE/metrics")" -eq "$(grep -vc '^#' $FOLDER/sdr_rdma.prom)"
}

# metric NAME LABEL [FACTOR]: its value in the last scrape, as a whole number.
metric() {
	awk -v name="$1{" -v label="$2" -v factor="${3:-1}" \
		'index($1, name) == 1 && index($1, label) {printf "%d", $2 * factor}' "$STATE/metrics"
}

test_port_counters() {
	counts a port_rcv_packets 10 on b sdr_packets data "$(addr a)" --size 1000 --count 10 --batch
	scrape --collector.infiniband
	expect success "$(metric node_scrape_collector_success infiniband)" = 1
	expect "the port's state" "$(metric node_infiniband_state_id sdr_a)" = 4
	expect packets "$(metric node_infiniband_port_packets_received_total sdr_a)" = 10
	expect bytes "$(metric node_infiniband_port_data_received_bytes_total sdr_a)" = 10000
}

# between WHAT VALUE LEAST MOST
between() {
	expect "$1" "$2" -ge "$3"
	expect "$1" "$2" -le "$4"
}

test_peers_and_counters_of_every_namespace() {
	local name lost
	net_path rtt=20 loss=5
	lock_code mds 4 2
	perftest ib_write_bw -s 100000 -n 200
	wait_until 60 all_peers_are idle
	scrape_rdma_stat
	lost=$(counter a lost_packets)
	expect lost "$(metric sdr_rdma_peer_lost_packets_total 'peer="10.0.2.1"')" -eq "$lost"
	between "loss in thousandths" $((1000 * lost / $(metric sdr_rdma_peer_sent_packets_total sdr_a))) 35 65
	between "bytes sent" "$(metric sdr_rdma_peer_sent_bytes_total sdr_a)" 30000000 34000000
	between "bytes received" "$(metric sdr_rdma_peer_received_bytes_total 'netns="b"')" 28000000 33000000
	between "round trip in ms" "$(metric sdr_rdma_peer_min_rtt_seconds sdr_a 1000)" 20 100
	expect code "$(metric sdr_rdma_peer_code 'code="mds",device="sdr_a"')" -eq 1
	expect idle "$(metric sdr_rdma_peer_limited_by 'device="sdr_a",limit="idle"')" -eq 1
	for name in ec_recovered ec_parity_bytes placed_direct_bytes; do
		expect $name "$(metric sdr_rdma_port_${name}_total 'netns="b"')" -eq "$(counter b $name)"
	done
	expect drops "$(metric sdr_rdma_port_drops_total 'netns="",reason="header_crc"')" \
		-eq "$(counter a drop_header_crc)"
	expect "counters of a port" "$(grep -c '^sdr_rdma_port_.*_total{device="sdr_b"' "$STATE/metrics")" \
		-eq "$(find /sys/class/infiniband/sdr_a/ports/1/counters -type f | wc -l)"
}

is_limited_by_the_cpu() {
	rdma_stat -d sdr_a --prometheus | grep 'limit="cpu"} 1$'
}

# A short message leaves within the call that posts it, so no queue would build up.
test_an_unshaped_path_leaves_the_cpu_as_the_limit() {
	net_path
	send_without_end 8 4194304
	wait_until 30 is_limited_by_the_cpu
	server_stop
}

test_names_stay_text() {
	local netns=$'p"\\\n\e[2J\xff' names=($'d"\\\xff' $'d"\\\xfe' 'd"\\xff' $'d\n\e') i
	modprobe dummy
	ip netns add "$netns"
	for i in "${!names[@]}"; do
		ip -n "$netns" link add $'e"\\\e\xff'"$i" type dummy
		ip netns exec "$netns" rdma link add "${names[i]}" type sdr netdev $'e"\\\e\xff'"$i"
	done
	scrape_rdma_stat
	grep -F 'netns="p\"\\\n\\x1b[2J\\xff"' "$STATE/metrics" | grep ^sdr_rdma_port_info >"$STATE/ports"
	expect ports "$(grep -o 'device="[^,]*' "$STATE/ports" | sort -u | wc -l)" -eq 4
	grep -F 'device="d\"\\\\xff",interface="e\"\\\\x1b\\xff0"' "$STATE/ports"
	holds '.devices[2:] | map(.device) == ["d\"\\\\xff", "d\"\\\\xfe", "d\"\\\\x5cxff", "d\n\u001b"] and
		all(.netns == "p\"\\\n\u001b[2J\\xff")' rdma_stat --json
	expect "unprintable lines" "$(rdma_stat | grep -c '[^ -~]' || true)" -eq 0
	rdma_stat -d "${names[3]}" | grep -Fx 'device: d\x0a\x1b'
	ip netns delete "$netns"
}

test_a_failed_write_changes_nothing() {
	mkdir /run/small
	mount -t tmpfs -o size=8k none /run/small
	echo old >/run/small/a.prom
	expect_failure 'No space left' rdma_stat --prometheus -o /run/small/a.prom
	expect_failure 'no sdr_rdma device named' rdma_stat --prometheus -d absent -o /run/small/a.prom
	expect files "$(grep -r '' /run/small)" = /run/small/a.prom:old
	umount /run/small
}

test_no_figure_outlives_the_module() {
	devices_down
	unload
	scrape_rdma_stat
	expect metrics "$(grep ^sdr_rdma_ "$STATE/metrics")" = 'sdr_rdma_module_loaded 0'
}
