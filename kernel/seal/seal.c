// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/quantum.h"
#include "transport/header.h"

#define DERIVE_COST 3000

static_assert(sizeof(struct sdr_wire_hdr) == (SDR_TAGGED_WORDS + 1) * sizeof(u64), "all of it");

void sdr_keys_derive(struct sdr_keys *keys, const struct sdr_secret *secret,
		     struct sdr_wire_label label)
{
	union {
		u8 bytes[SDR_SECRET_BYTES];
		__le64 header[2];
		struct sdr_cipher_key body;
	} hash = {};

	keys->fingerprint = secret->fingerprint;
	keys->epoch = be64_to_cpu(label.epoch);
	memcpy(label.name, "sdr2", sizeof(label.name));

	label.use = SDR_USE_HEADER;
	if (label.space != SDR_SPACE_DATA)
		sdr_blake2s(hash.bytes, secret->bytes, &label, sizeof(label));
	keys->header[0] = le64_to_cpu(hash.header[0]);
	keys->header[1] = le64_to_cpu(hash.header[1]);

	label.use = SDR_USE_BODY;
	sdr_blake2s(hash.bytes, secret->bytes, &label, sizeof(label));
	keys->body = hash.body;
	memzero_explicit(&hash, sizeof(hash));
	sdr_quantum_use(2 * DERIVE_COST);
}

struct nonce {
	__be32 fixed;
	__be64 counted;
} __packed;

static struct nonce nonce_of(const struct sdr_seal *seal, u64 number)
{
	struct nonce nonce;

	memcpy(&nonce, seal->keys.body.iv, sizeof(nonce));
	nonce.counted ^= cpu_to_be64(number);
	return nonce;
}

/* The other numbered packets hold only zeros, or what has been encrypted already. */
static bool is_hidden(u8 type)
{
	return type == SDR_PKT_DATA || !sdr_type_is_numbered(type);
}

static __be32 body_crc(const struct sdr_hdr *hdr, struct sdr_bytes bytes)
{
	struct sdr_body body = { bytes, hdr->body_len, sdr_wire_crc_seed(hdr) };

	sdr_bodies_crc(&body, 1);
	return cpu_to_be32(~body.crc);
}

bool sdr_seal_body(const struct sdr_seal *seal, u64 number, u8 *packet, const struct sdr_hdr *hdr)
{
	union sdr_wire_body_tag *tag = &((struct sdr_wire_hdr *)packet)->prefix.body_tag;
	u8 *body = packet + SDR_HDR_BYTES;
	struct nonce nonce;

	if (!seal->key_id) {
		sdr_body_tag_set_crc(tag, body_crc(hdr, sdr_bytes_at(body)));
		return true;
	}
	nonce = nonce_of(seal, number);
	if (likely(!sdr_cipher_seal(seal->cipher, (u8 *)&nonce, body, hdr->body_len,
				    is_hidden(hdr->type), tag->bytes)))
		return true;
	memset(tag, 0, sizeof(*tag));
	memset(body, 0, hdr->body_len);
	return false;
}

bool sdr_seal_packet(const struct sdr_seal *seal, u64 number, u8 *packet, struct sdr_hdr *hdr)
{
	if (!sdr_seal_body(seal, number, packet, hdr))
		return false;
	sdr_quantum_use(sdr_seal_cost(seal, 1, hdr->body_len));
	hdr->key_id = seal->key_id;
	sdr_header_put(packet, hdr);
	sdr_seal_header(seal, (struct sdr_wire_hdr *)packet);
	return true;
}

enum sdr_drop sdr_open_body(const struct sdr_seal *seal, u64 number, const struct sdr_hdr *hdr,
			    const union sdr_wire_body_tag *tag, struct sdr_bytes *body, u8 *to)
{
	const bool hidden = is_hidden(hdr->type);
	struct nonce nonce;
	int err;

	if (!seal->key_id)
		return tag->crc == body_crc(hdr, *body) ? SDR_DROP_NONE : SDR_DROP_PAYLOAD_CRC;
	nonce = nonce_of(seal, number);
	err = sdr_cipher_open(seal->cipher, (u8 *)&nonce, *body, hdr->body_len, hidden ? to : NULL,
			      tag->bytes);
	sdr_quantum_use(sdr_seal_cost(seal, 1, hdr->body_len));
	if (unlikely(err))
		return err == -EBADMSG ? SDR_DROP_PAYLOAD_CRC : SDR_DROP_NO_MEMORY;
	if (hidden)
		*body = sdr_bytes_at(to);
	return SDR_DROP_NONE;
}
