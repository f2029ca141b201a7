// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Only a real rdma_cm listener meets all that a server would, but it keeps its namespace alive.
 * So a device listens beneath rdma_cm, and opens such a listener for each trial that is asked for.
 *
 * A trial takes one connection and returns two messages. Handlers never free it: they move its
 * deadline, and the reaper does the rest.
 */
#include <rdma/ib_cache.h>
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

#include "control/cm_echo.h"
#include "net/endpoint.h"
#include "net/routing.h"
#include "uapi/sdr_echo.h"

#define SDR_MAX_TRIALS 16
/* Long enough for the connection manager to repeat several messages. */
#define SDR_TRIAL_JIFFIES (30 * HZ)
#define SDR_REAP_JIFFIES (HZ / 4)

static_assert(sizeof(struct sdr_echo_offer) <= IB_CM_REJ_PRIVATE_DATA_SIZE);
static_assert(sizeof_field(struct sdr_echo_offer, device) == IB_DEVICE_NAME_MAX);

struct sdr_cm_echo {
	struct sdr_endpoint *ep;
	struct ib_cm_id *listener;
	struct delayed_work reaper;
	atomic_t nr_trials;
	spinlock_t lock;		/* The list. */
	struct list_head trials;
};

struct sdr_trial {
	struct list_head node;
	unsigned long deadline;
	struct rdma_cm_id *listener;
	struct rdma_cm_id *connection;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_cqe received, sent;
	struct ib_sge sge;
	void *buffer;
};

static void on_sent(struct ib_cq *cq, struct ib_wc *wc)
{
}

static void on_received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct sdr_trial *trial = container_of(wc->wr_cqe, struct sdr_trial, received);
	struct ib_sge sge = trial->sge;
	struct ib_send_wr wr = {
		.wr_cqe = &trial->sent, .sg_list = &sge, .num_sge = 1, .opcode = IB_WR_SEND,
	};

	sge.length = wc->byte_len;
	if (wc->status != IB_WC_SUCCESS || ib_post_send(wc->qp, &wr, NULL))
		WRITE_ONCE(trial->deadline, jiffies);
}

/* What it has made stays in @trial, whatever it returns. */
static int prepare(struct sdr_trial *trial, struct ib_device *ibdev)
{
	struct ib_cq *cq;
	struct ib_pd *pd;

	trial->buffer = kzalloc(SDR_ECHO_MAX_MESSAGE, GFP_KERNEL | __GFP_NOWARN);
	if (!trial->buffer)
		return -ENOMEM;
	pd = ib_alloc_pd(ibdev, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	trial->pd = pd;
	cq = ib_alloc_cq_any(ibdev, NULL, 2 * (SDR_ECHO_MESSAGES + 1), IB_POLL_UNBOUND_WORKQUEUE);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	trial->cq = cq;
	trial->received.done = on_received;
	trial->sent.done = on_sent;
	/* On our devices a mapping is only the address, and needs no undoing. */
	trial->sge.addr = ib_dma_map_single(ibdev, trial->buffer, SDR_ECHO_MAX_MESSAGE,
					    DMA_BIDIRECTIONAL);
	trial->sge.length = SDR_ECHO_MAX_MESSAGE;
	trial->sge.lkey = pd->local_dma_lkey;
	return 0;
}

static int accept(struct sdr_trial *trial, struct rdma_cm_id *id)
{
	struct ib_recv_wr wr = { .wr_cqe = &trial->received, .sg_list = &trial->sge, .num_sge = 1 };
	/* Draining takes one more entry of each queue. */
	struct ib_qp_init_attr attr = {
		.send_cq = trial->cq,
		.recv_cq = trial->cq,
		.cap = { .max_send_wr = SDR_ECHO_MESSAGES + 1, .max_send_sge = 1,
			 .max_recv_wr = SDR_ECHO_MESSAGES + 1, .max_recv_sge = 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = IB_QPT_RC,
	};
	struct rdma_conn_param param = {};
	int i, err = rdma_create_qp(id, trial->pd, &attr);

	for (i = 0; !err && i < SDR_ECHO_MESSAGES; i++)
		err = ib_post_recv(id->qp, &wr, NULL);
	return err ?: rdma_accept(id, &param);
}

static int on_trial_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct sdr_trial *trial = id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		if (trial->connection)
			return -EBUSY;
		trial->connection = id;
		if (accept(trial, id))
			WRITE_ONCE(trial->deadline, jiffies);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		break;
	default:
		WRITE_ONCE(trial->deadline, jiffies);
	}
	return 0;
}

static void end_trial(struct sdr_cm_echo *echo, struct sdr_trial *trial)
{
	if (trial->listener)
		rdma_destroy_id(trial->listener);
	if (trial->connection && trial->connection->qp) {
		rdma_disconnect(trial->connection);
		ib_drain_qp(trial->connection->qp);
		rdma_destroy_qp(trial->connection);
	}
	if (trial->connection)
		rdma_destroy_id(trial->connection);
	if (trial->cq)
		ib_free_cq(trial->cq);
	if (trial->pd)
		ib_dealloc_pd(trial->pd);
	kfree(trial->buffer);
	kfree(trial);
	atomic_dec(&echo->nr_trials);
}

static void reap(struct work_struct *work)
{
	struct sdr_cm_echo *echo = container_of(work, struct sdr_cm_echo, reaper.work);
	struct sdr_trial *trial, *next;
	LIST_HEAD(over);

	spin_lock(&echo->lock);
	list_for_each_entry_safe(trial, next, &echo->trials, node)
		if (time_after_eq(jiffies, READ_ONCE(trial->deadline)))
			list_move(&trial->node, &over);
	spin_unlock(&echo->lock);
	list_for_each_entry_safe(trial, next, &over, node)
		end_trial(echo, trial);
	if (atomic_read(&echo->nr_trials))
		queue_delayed_work(system_long_wq, &echo->reaper, SDR_REAP_JIFFIES);
}

/* Binding to an address is what makes rdma_cm choose a device. @scope is an interface's index. */
static struct rdma_cm_id *bind_id(struct net *net, const void *gid, int scope,
				  rdma_cm_event_handler handler, void *context)
{
	struct sockaddr_in6 address;
	struct rdma_cm_id *id = rdma_create_id(net, handler, context, RDMA_PS_TCP, IB_QPT_RC);
	int err;

	if (IS_ERR(id))
		return id;
	rdma_gid2ip((struct sockaddr *)&address, gid);
	address.sin6_scope_id = scope;
	err = rdma_bind_addr(id, (struct sockaddr *)&address);
	if (!err && id->device)
		return id;
	rdma_destroy_id(id);
	return ERR_PTR(err ?: -ENODEV);
}

static int ignore_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	return 0;
}

int sdr_cm_device_name(struct net *net, const struct in6_addr *address, char *name)
{
	struct rdma_cm_id *id = bind_id(net, address, 0, ignore_event, NULL);

	if (IS_ERR(id))
		return PTR_ERR(id);
	strscpy(name, id->device->name, IB_DEVICE_NAME_MAX);
	rdma_destroy_id(id);
	return 0;
}

/* rdma_cm refuses a request whose way back is not by the interface that has the address. Returns
 * that one's index.
 */
static int name_interfaces(struct sdr_endpoint *ep, const struct ib_cm_req_event_param *request,
			   struct sdr_echo_offer *offer)
{
	struct net_device *netdev;
	struct sdr_hop hop = {};
	struct sdr_ends ends = {};
	int index = 0;

	memcpy(&ends.source, &request->ppath_sgid_attr->gid, sizeof(ends.source));
	memcpy(&ends.dest, &request->primary_path->dgid, sizeof(ends.dest));
	rcu_read_lock();
	netdev = rcu_dereference(request->ppath_sgid_attr->ndev);
	if (netdev) {
		index = netdev->ifindex;
		offer->is_dummy = !!(netdev->flags & (IFF_NOARP | IFF_LOOPBACK));
		strscpy(offer->interface, netdev->name, sizeof(offer->interface));
	}
	if (sdr_hop_find(&hop, ep, &ends, 0) && !(hop.dst->dev->flags & IFF_LOOPBACK))
		strscpy(offer->way_back, hop.dst->dev->name, sizeof(offer->way_back));
	rcu_read_unlock();
	dst_release(hop.dst);
	return index;
}

static int start_trial(struct sdr_trial *trial, struct sdr_endpoint *ep,
		       const struct ib_cm_req_event_param *request, struct sdr_echo_offer *offer)
{
	const int scope = name_interfaces(ep, request, offer);
	struct rdma_cm_id *id;
	int err;

	if (!maybe_get_net(ep->net))
		return -ENODEV;
	id = bind_id(ep->net, &request->ppath_sgid_attr->gid, scope, on_trial_event, trial);
	put_net(ep->net);
	if (IS_ERR(id))
		return PTR_ERR(id);
	trial->listener = id;
	strscpy(offer->device, id->device->name, sizeof(offer->device));
	if (id->device != ep->ibdev) {
		offer->status = SDR_OFFER_OTHER_DEVICE;
		return -EXDEV;
	}
	err = prepare(trial, id->device) ?: rdma_listen(id, 1);
	if (err)
		return err;
	offer->status = SDR_OFFER_LISTENING;
	/* The port is at the same place in both families. */
	offer->port = ((struct sockaddr_in *)&id->route.addr.src_addr)->sin_port;
	return 0;
}

/* Always fails, which has the connection manager destroy @id. */
static int on_request(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct sdr_echo_offer offer = { .status = SDR_OFFER_BUSY };
	struct sdr_cm_echo *echo = id->context;
	struct sdr_trial *trial;

	if (event->event != IB_CM_REQ_RECEIVED)
		return -EINVAL;
	trial = kzalloc(sizeof(*trial), GFP_KERNEL);
	if (trial && atomic_add_unless(&echo->nr_trials, 1, SDR_MAX_TRIALS)) {
		trial->deadline = jiffies + SDR_TRIAL_JIFFIES;
		if (start_trial(trial, echo->ep, &event->param.req_rcvd, &offer))
			WRITE_ONCE(trial->deadline, jiffies);
		spin_lock(&echo->lock);
		list_add(&trial->node, &echo->trials);
		spin_unlock(&echo->lock);
		queue_delayed_work(system_long_wq, &echo->reaper, SDR_REAP_JIFFIES);
	} else {
		kfree(trial);
	}
	ib_send_cm_rej(id, IB_CM_REJ_CONSUMER_DEFINED, NULL, 0, &offer, sizeof(offer));
	return -ECONNREFUSED;
}

struct sdr_cm_echo *sdr_cm_echo_start(struct sdr_endpoint *ep)
{
	struct sdr_cm_echo *echo = kzalloc(sizeof(*echo), GFP_KERNEL);

	if (!echo)
		return NULL;
	echo->ep = ep;
	spin_lock_init(&echo->lock);
	INIT_LIST_HEAD(&echo->trials);
	INIT_DELAYED_WORK(&echo->reaper, reap);
	echo->listener = ib_create_cm_id(ep->ibdev, on_request, echo);
	if (IS_ERR(echo->listener))
		goto err_free;
	if (ib_cm_listen(echo->listener, cpu_to_be64(RDMA_IB_IP_PS_TCP | SDR_ECHO_CM_PORT)))
		goto err_listener;
	return echo;

err_listener:
	ib_destroy_cm_id(echo->listener);
err_free:
	kfree(echo);
	return NULL;
}

void sdr_cm_echo_stop(struct sdr_cm_echo *echo)
{
	struct sdr_trial *trial, *next;

	if (!echo)
		return;
	ib_destroy_cm_id(echo->listener);
	cancel_delayed_work_sync(&echo->reaper);
	list_for_each_entry_safe(trial, next, &echo->trials, node)
		end_trial(echo, trial);
	kfree(echo);
}
