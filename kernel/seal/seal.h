/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A seal makes and checks the tags of packets that share a key: those of one lane, direction, space
 * and epoch, or the loose ones between two addresses. With encryption off, it makes CRCs.
 */
#ifndef SDR_SEAL_H
#define SDR_SEAL_H

#include "seal/keyring.h"
#include "transport/wire.h"

/* A key seals at most 2^22 packets, which is half of what RFC 9001 allows AES-GCM. */
#define SDR_EPOCH_SHIFT 22

struct sdr_keys {
	u64 fingerprint;	/* Of their secret. */
	u64 epoch;
	u64 header[2];
	struct sdr_cipher_key body;
};

struct sdr_seal {
	struct sdr_keys keys;
	struct sdr_cipher *cipher;	/* Only between sdr_seal_hold() and sdr_seal_release(). */
	__be32 clear_id;		/* Ends the header's tag if encryption is off, */
	u8 key_id;			/* in which case this is 0. */
};

/* All of @label but its name and use must be set. */
void sdr_keys_derive(struct sdr_keys *keys, const struct sdr_secret *secret,
		     struct sdr_wire_label label);

/* A body needs the cipher. False if it cannot be had just now. */
static inline bool sdr_seal_hold(struct sdr_seal *seal)
{
	seal->cipher = seal->key_id ? sdr_cipher_get(&seal->keys.body) : NULL;
	return seal->cipher || !seal->key_id;
}

static inline void sdr_seal_release(struct sdr_seal *seal)
{
	if (seal->cipher)
		sdr_cipher_put(seal->cipher);
	seal->cipher = NULL;
}

#define SDR_TAGGED_WORDS 5

/* The header without its tag. */
static __always_inline void sdr_tagged_words(u64 *words, const struct sdr_wire_hdr *wire)
{
	const u32 head = offsetof(struct sdr_wire_hdr, tag), tail = head + sizeof(wire->tag);

	memcpy(words, wire, head);
	memcpy((u8 *)words + head, (const u8 *)wire + tail, sizeof(*wire) - tail);
}

static __always_inline __be32 sdr_header_crc(const struct sdr_wire_hdr *wire)
{
	u64 words[SDR_TAGGED_WORDS] __uninitialized;

	sdr_tagged_words(words, wire);
	return cpu_to_be32(~sdr_crc32c(~0u, words, sizeof(words)));
}

static __always_inline __le64 sdr_header_mac(const struct sdr_seal *seal,
					     const struct sdr_wire_hdr *wire)
{
	u64 words[SDR_TAGGED_WORDS] __uninitialized;

	sdr_tagged_words(words, wire);
	return cpu_to_le64(sdr_siphash(seal->keys.header, words, SDR_TAGGED_WORDS));
}

/* All else in the header must be final. */
static __always_inline void sdr_seal_header(const struct sdr_seal *seal, struct sdr_wire_hdr *wire)
{
	if (seal->key_id) {
		wire->tag.mac = sdr_header_mac(seal, wire);
	} else {
		wire->tag.crc = sdr_header_crc(wire);
		wire->tag.clear_id = seal->clear_id;
	}
}

/* The header's key_id must be the seal's. Its CRC, if it has one, was checked as it was read. */
static __always_inline bool sdr_seal_fits(const struct sdr_seal *seal,
					  const struct sdr_wire_hdr *wire)
{
	return seal->key_id ? wire->tag.mac == sdr_header_mac(seal, wire) :
			      wire->tag.clear_id == seal->clear_id;
}

/* For the quantum: to seal or to open so many packets, beyond what a CRC would take. */
static inline u32 sdr_seal_cost(const struct sdr_seal *seal, u32 packets, u32 bytes)
{
	return seal->key_id ? 1000 * packets + bytes + bytes / 4 : 0;
}

/* Seals the body of @packet under @number, and writes its tag. On failure, it wipes the body. */
bool sdr_seal_body(const struct sdr_seal *seal, u64 number, u8 *packet, const struct sdr_hdr *hdr);
/* The same, and then writes the header. */
bool sdr_seal_packet(const struct sdr_seal *seal, u64 number, u8 *packet, struct sdr_hdr *hdr);
/* Checks *@body against @tag. If it is encrypted, it is decrypted into @to and points there. */
enum sdr_drop sdr_open_body(const struct sdr_seal *seal, u64 number, const struct sdr_hdr *hdr,
			    const union sdr_wire_body_tag *tag, struct sdr_bytes *body, u8 *to);

#endif
