# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The portable core. The codecs have a list of their own.
sdr-core-y := lib/bytes.o lib/quantum.o lib/tree.o \
	$(addprefix ec/, decoder.o estimate.o policy.o stripe.o) \
	$(addprefix seal/, keyring.o seal.o senders.o) \
	$(addprefix transport/, counters.o loose.o run.o wire.o) \
	$(addprefix transport/cc/, cc.o estimator.o estimator_loss.o grow.o loss.o start.o) \
	$(addprefix transport/flow/, budget.o congestion.o flow.o info.o keys.o lane.o mtu.o \
		notice.o peers.o restart.o source.o spread.o table.o) \
	$(addprefix transport/receive/, acknowledge.o arrivals.o burst.o data.o groups.o \
		open.o reserve.o slice.o) \
	$(addprefix transport/send/, ack.o batch.o coding.o history.o loss.o parity.o path.o \
		recovery.o resend.o schedule.o seal.o step.o) \
	$(addprefix rdma/, complete.o count.o credit.o datagram.o deliver.o emit.o emit_run.o end.o \
		gate.o hold.o ops.o pair.o place.o qp.o request.o respond.o segment.o sgl.o \
		turns.o watch.o)

sdr_rdma-y += $(sdr-core-y)
