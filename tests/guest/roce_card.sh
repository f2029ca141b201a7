# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Another RDMA device on the same interface. rxe stands in for a RoCE card.
# kernels: 6.12 backports
# tier: full
# part: host
# shellcheck source=tests/guest/lib/remedy.sh
. "$TOP/tests/guest/lib/remedy.sh"

# A card is there before our device is. The name needs quoting.
CARD='rxe;0'

with_card() {
	[[ ! -e /sys/class/infiniband/$CARD ]] || rdma link delete "$CARD"
	net_up
	rdma link add "$CARD" type rxe netdev eth_a
	devices_up
}

test_up_says_how() {
	local said advice="$CARD also has 10.0.1.1, so rdma_cm takes it and not sdr_a.*Run '([^']*)'"
	with_card
	rping_fails "$(addr b)"
	said=$(sdr-rdma up eth_a 2>&1)
	[[ $said =~ $advice ]] || fail "up said: $said"
	as_printed "${BASH_REMATCH[1]}"
	works "$(addr b)"
	expect "the card's interface" "$(<"/sys/class/infiniband/$CARD/parent")" = eth_a
	expect "what up says then" "$(sdr-rdma up eth_a 2>&1 >/dev/null)" = ''
}

test_card_on_this_host() {
	with_card
	mend "^rdma_cm $CARD also has" "$(addr b)"
	works "$(addr b)"
}

test_card_on_the_peer() {
	local CLIENT=b SERVER=a
	with_card
	rping_fails "$(addr a)"
	mend "^exchange the peer's $CARD also has 10.0.1.1" "$(addr a)"
	works "$(addr a)"
}

# A device's GIDs include those of the interfaces above its own.
test_own_device_beneath() {
	local CLIENT=b SERVER=a LOGIN=10.0.1.2
	rdma link delete "$CARD"
	ip link add upper link eth_a up type macvlan mode bridge
	ip address add $LOGIN/32 dev upper
	ip route add "$(addr b)" via 10.0.1.254 dev upper onlink src $LOGIN
	sdr-rdma up upper --name sdr_upper
	rping_fails $LOGIN
	mend "^exchange the peer's sdr_a also has $LOGIN" $LOGIN
	works $LOGIN
	sdr-rdma doctor
}

has_both_events() {
	grep -q PORT_ERR "$STATE/$1" && grep -q PORT_ACTIVE "$STATE/$1"
}

test_both_devices_get_port_events() {
	local name watchers=()
	with_card
	for name in "$CARD" sdr_a; do
		stdbuf -oL ibv_asyncwatch -d "$name" >"$STATE/$name" &
		watchers+=($!)
		wait_until 60 grep -q 'async event FD' "$STATE/$name"
	done
	ip link set eth_a down
	ip link set eth_a up
	wait_until 20 has_both_events "$CARD"
	wait_until 20 has_both_events sdr_a
	kill "${watchers[@]}"
}

# No guest has a card, so this is a copy of the parts of sysfs that lead to its RDMA driver.
test_demoting_a_card_binds_only_its_rdma_half_again() {
	local root=$STATE/sys part
	mkdir -p "$root"/{bus/auxiliary,module/{ib_core/holders/card_ib,card_ib,card_core},class/infiniband/card0}
	for part in ib core; do
		mkdir -p "$root/drivers/$part" "$root/pci/card.$part.0"
		touch "$root/drivers/$part/"{bind,unbind}
		ln -s "../../module/card_$part" "$root/drivers/$part/module"
		ln -s "../../drivers/$part" "$root/pci/card.$part.0/driver"
		ln -s ../../bus/auxiliary "$root/pci/card.$part.0/subsystem"
	done
	touch "$root/class/infiniband/card0/node_guid"
	# shellcheck disable=SC2016 # The inner shell expands it.
	local demote=(unshare --mount sh -c 'mount --bind "$0" /sys && sdr-rdma demote card0' "$root")
	expect_failure 'unload its RDMA driver' "${demote[@]}"
	ln -s ../../../pci "$root/class/infiniband/card0/device"
	"${demote[@]}"
	expect "RDMA half" "$(cat "$root"/drivers/ib/{unbind,bind} | xargs)" = 'card.ib.0 card.ib.0'
	expect "Ethernet half" "$(cat "$root"/drivers/core/{unbind,bind})" = ''
	expect_failure "no RDMA device named 'card0'" sdr-rdma demote card0
	rdma link delete "$CARD"
}
