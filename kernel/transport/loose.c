// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A loose packet's keys come from its sender's random id and the two addresses, so its receiver can
 * derive them from the packet alone. Its stamp is its nonce, and so never repeats under one id.
 */
#include "transport/flow/keys.h"
#include "transport/header.h"

/* Stamps that are further ahead of the clock than this mean that it has been set back. */
#define MAX_LEAD_NS NSEC_PER_SEC

static u64 sender_id(const struct sdr_hdr *hdr)
{
	return (u64)hdr->flow_id << 32 | hdr->group << 8 | hdr->index;
}

static struct sdr_loose_keys *entry_for(struct sdr_host *host, const struct sdr_wire_label *label)
{
	const u32 hash = sdr_crc32c(host->hash_seed, label, sizeof(*label));

	return &host->loose.cache[hash % SDR_LOOSE_KEYS];
}

/* Makes the seal for @secret, which is NULL if encryption is off. A header to check is @wire.
 * Returns whether that fits, since the keys that a stranger names must not push others out.
 */
static bool find_seal(struct sdr_host *host, const struct sdr_secret *secret, u64 id,
		      const struct sdr_addr *sender, const struct sdr_addr *receiver,
		      const struct sdr_wire_hdr *wire, struct sdr_seal *seal)
{
	const struct sdr_wire_label label = {
		.space = SDR_SPACE_LOOSE,
		.sender_id = cpu_to_be64(id),
		.sender = *sender,
		.receiver = *receiver,
	};
	struct sdr_loose_keys *entry = entry_for(host, &label);
	bool known = true;

	*seal = (struct sdr_seal){ .key_id = secret ? secret->id : 0 };
	if (secret) {
		spin_lock(&host->loose.lock);
		seal->keys = entry->keys;
		known = entry->keys.fingerprint == secret->fingerprint &&
			!memcmp(&entry->label, &label, sizeof(label));
		spin_unlock(&host->loose.lock);
	}
	if (!known)
		sdr_keys_derive(&seal->keys, secret, label);
	if (wire && !sdr_seal_fits(seal, wire))
		return false;
	if (!known) {
		spin_lock(&host->loose.lock);
		*entry = (struct sdr_loose_keys){ label, seal->keys };
		spin_unlock(&host->loose.lock);
	}
	return true;
}

bool sdr_loose_check(struct sdr_host *host, const struct sdr_secret *secret,
		     const struct sdr_origin *from, const struct sdr_hdr *hdr,
		     const struct sdr_wire_hdr *wire, struct sdr_seal *seal)
{
	return find_seal(host, secret, sender_id(hdr), &from->peer, &from->local, wire, seal);
}

/* Returns the id that goes with the stamp. */
static u64 take_stamp(struct sdr_loose *loose, u64 *stamp_ns)
{
	u64 id, wall_ns;

	spin_lock(&loose->lock);
	wall_ns = sdr_wall_ns();
	if (!loose->stamps_left || loose->stamp_ns > wall_ns + MAX_LEAD_NS) {
		loose->id = sdr_random();
		loose->stamp_ns = 0;
		loose->stamps_left = BIT(SDR_EPOCH_SHIFT);
	}
	loose->stamps_left--;
	loose->stamp_ns = max(loose->stamp_ns + 1, wall_ns);
	*stamp_ns = loose->stamp_ns;
	id = loose->id;
	spin_unlock(&loose->lock);
	return id;
}

/* Names the sender and its secret in @hdr. False if there is none. */
static bool begin(struct sdr_host *host, const struct sdr_addr *local, const struct sdr_addr *peer,
		  struct sdr_hdr *hdr, struct sdr_seal *seal, u64 *stamp_ns)
{
	const struct sdr_secret *secret;
	u64 id = 0;

	*stamp_ns = 0;
	if (!sdr_host_secret(host, READ_ONCE(host->config->encryption), &secret))
		return false;
	if (secret)
		id = take_stamp(&host->loose, stamp_ns);
	find_seal(host, secret, id, local, peer, NULL, seal);
	hdr->flow_id = id >> 32;
	hdr->group = (u32)id >> 8;
	hdr->index = id;
	hdr->lane = secret ? sdr_secret_check(secret) : 0;
	hdr->key_id = seal->key_id;
	return true;
}

int sdr_loose_seal(struct sdr_host *host, const struct sdr_addr *local, const struct sdr_addr *peer,
		   u8 *packet, struct sdr_hdr *hdr)
{
	struct sdr_seal seal;
	u64 stamp_ns;
	bool sealed;

	if (!begin(host, local, peer, hdr, &seal, &stamp_ns))
		return -ENOKEY;
	hdr->txn = stamp_ns >> 32;
	hdr->dsn = stamp_ns;
	sealed = sdr_seal_hold(&seal) && sdr_seal_packet(&seal, stamp_ns, packet, hdr);
	sdr_seal_release(&seal);
	return sealed ? 0 : -EAGAIN;
}

bool sdr_loose_seal_restart(struct sdr_host *host, const struct sdr_origin *to,
			    struct sdr_wire_hdr *wire, struct sdr_hdr *hdr)
{
	struct sdr_seal seal;
	u64 stamp_ns;

	if (!begin(host, &to->local, &to->peer, hdr, &seal, &stamp_ns))
		return false;
	sdr_header_put((u8 *)wire, hdr);
	sdr_seal_header(&seal, wire);
	return true;
}

enum sdr_drop sdr_loose_admit(struct sdr_host *host, const struct sdr_hdr *hdr)
{
	if (!hdr->key_id)
		return SDR_DROP_NONE;
	return sdr_senders_admit(&host->loose.senders, sender_id(hdr), sdr_loose_stamp(hdr),
				 READ_ONCE(host->config->max_clock_skew_s) * NSEC_PER_SEC,
				 hdr->flags & SDR_HDR_MANAGEMENT);
}
