// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "net/echo.h"
#include "net/secrets.h"
#include "net/transmit.h"
#include "uapi/sdr_echo.h"

static_assert(SDR_ECHO_REQUEST == SDR_PKT_ECHO_REQUEST && SDR_ECHO_REPLY == SDR_PKT_ECHO_REPLY);

static void describe_sealing(const struct sdr_endpoint *ep, struct sdr_echo_sealing *sealing)
{
	bool own;

	sealing->encryption = READ_ONCE(ep->host.config->encryption);
	sealing->nr_keys = sdr_secrets_fingerprints(ep, (__be64 *)sealing->fingerprints, &own);
	sealing->clock_ns = cpu_to_be64(sdr_wall_ns());
}

/* Anyone may ask, so the reply names no address but the asker's own. Returns the flags to add. */
static u32 compare_gids(const struct sdr_flow_key *key, const struct sdr_ends *back,
			struct sdr_echo_gids *gids)
{
	u32 flags = 0;

	if (memcmp(gids->source, &key->peer, sizeof(gids->source)))
		flags |= SDR_ECHO_WRONG_SOURCE;
	if (memcmp(gids->dest, &key->local, sizeof(gids->dest)))
		flags |= SDR_ECHO_WRONG_DEST;
	memcpy(gids->source, &back->dest, sizeof(gids->source));
	return flags;
}

enum sdr_drop sdr_answer_echo(struct sdr_endpoint *ep, const struct sdr_ends *back,
			      struct sdr_burst *burst)
{
	struct sdr_flow_key key = { .local = burst->from.local, .peer = burst->from.peer };
	const u32 len = min(burst->len, burst->datagram_bytes);
	const struct sdr_bytes request = sdr_bytes_take(&burst->bytes, len);
	struct sdr_echo_whole packet = {};
	struct sdr_loose_packet reply = { .data = &packet, .len = sizeof(packet.echo) };
	struct sdr_echo *echo = &packet.echo;
	u32 asked, flags = 0;

	burst->len -= len;
	if (len < sizeof(*echo))
		return SDR_DROP_SHORT_HEADER;
	sdr_bytes_copy(&packet, request, min_t(u32, len, sizeof(packet)));
	if (echo->magic != htonl(SDR_ECHO_MAGIC) || !back->dest_port)
		return SDR_DROP_MALFORMED;
	if (sdr_in6_is_multicast(&back->source))
		return SDR_DROP_WRONG_ADDRESS;

	asked = ntohl(echo->flags);
	memset(&packet.sealing, 0, sizeof(packet.sealing));
	if (asked & SDR_ECHO_SEALING && len >= offsetofend(typeof(packet), sealing)) {
		flags |= SDR_ECHO_SEALING;
		describe_sealing(ep, &packet.sealing);
		reply.len = offsetofend(typeof(packet), sealing);
	}
	if (asked & SDR_ECHO_GIDS && len >= sizeof(packet)) {
		flags |= SDR_ECHO_GIDS | compare_gids(&key, back, &packet.gids);
		reply.len = sizeof(packet);
	}
	echo->version = SDR_WIRE_VERSION;
	echo->type = SDR_ECHO_REPLY;
	echo->received = htons(len);
	echo->max_packet = htonl(sdr_drv_max_packet(&ep->host, &key));
	echo->flags = htonl(flags);
	sdr_transmit_copy(ep, back, &reply);
	return SDR_DROP_NONE;
}
