# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The portable core. The codecs have a list of their own.
sdr-core-y := lib/tree.o \
	$(addprefix ec/, decoder.o estimate.o policy.o stripe.o) \
	$(addprefix transport/, ack.o arrivals.o batch.o budget.o cc.o cc_grow.o cc_loss.o \
		cc_start.o coding.o estimator.o estimator_loss.o flow.o history.o info.o loss.o \
		mtu.o notice.o parity.o path.o peers.o receive.o resend.o restart.o send.o slice.o \
		source.o wire.o) \
	$(addprefix rdma/, complete.o count.o credit.o datagram.o deliver.o emit.o end.o gate.o \
		hold.o pair.o place.o qp.o request.o respond.o segment.o sgl.o turns.o watch.o)

sdr_rdma-y += $(sdr-core-y)
