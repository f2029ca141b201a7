# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Runs a server and its client. In their arguments, these words stand for values of the host that
# runs the program: @dev@ its device, @gid@ its GID index, @addr@ its address.
# Each program is stopped after $TIME_LIMIT seconds, or else 120.

# run_on HOST COMMAND...
run_on() {
	local host=$1
	shift
	[[ $* != *@dev@* ]] || set -- "${@//@dev@/$(device "$host")}"
	[[ $* != *@gid@* ]] || set -- "${@//@gid@/$(gid_index "$host")}"
	[[ $* != *@addr@* ]] || set -- "${@//@addr@/$(addr "$host")}"
	on "$host" timeout --foreground -k 5 "${TIME_LIMIT:-120}" "$@"
}

# listeners HOST: a line for each TCP socket and rdma_cm ID that is listening there.
listeners() {
	on "$1" sh -c 'cat /proc/net/tcp /proc/net/tcp6; rdma resource show cm_id 2>/dev/null || true' |
		awk '$4 == "0A" {print "inode", $10} /state LISTEN/'
}

# A count would not do, since another listener may end meanwhile.
server_is_settled() {
	[[ -s $STATE/server.status ]] || listeners "$1" | grep -vxFf "$STATE/listeners" >/dev/null
}

# server_start HOST COMMAND...: returns once it listens. Its output goes to $STATE/server.log.
server_start() {
	listeners "$1" >"$STATE/listeners"
	rm -f "$STATE/server.status"
	{
		local status=0
		run_on "$@" || status=$?
		echo $status >"$STATE/server.status"
	} >"$STATE/server.log" 2>&1 &
	echo $! >"$STATE/server.pid"
	wait_until "${TIME_LIMIT:-120}" server_is_settled "$1"
}

server_status() {
	wait_until $((${TIME_LIMIT:-120} + 10)) test -s "$STATE/server.status"
	return "$(<"$STATE/server.status")"
}

# server_wait: returns the server's status, and shows its output if it failed.
server_wait() {
	local status=0
	server_status || status=$?
	((status == 0)) || sed 's/^/server: /' "$STATE/server.log" >&2
	return $status
}

# server_stop: ends the server, whose "timeout" is the child of a subshell.
server_stop() {
	[[ -s $STATE/server.status ]] || pkill -P "$(<"$STATE/server.pid")" || true
	server_status || true
}

# client_run HOST COMMAND...: runs the client, then waits for the server. Both must succeed.
client_run() {
	local status=0
	run_on "$@" || status=$?
	if ((status == 0)); then
		server_wait
	else
		server_stop
		sed 's/^/server: /' "$STATE/server.log" >&2
		return $status
	fi
}

# pair COMMAND...: runs COMMAND on b, then on a with b's address as one more argument.
pair() {
	server_start b "$@"
	client_run a "$@" "$(addr b)"
}

# perftest TOOL ARGUMENT...: perftest sets up over IPv4, whichever GID carries its data.
perftest() {
	local tool=$1 gid=(-x @gid@)
	shift
	[[ " $* " != *' -R '* ]] || gid=()
	set -- "$tool" -d @dev@ "${gid[@]}" -F "$@"
	server_start b "$@"
	client_run a "$@" "$(addr b 4)"
}
