/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Work requests and completions, as the core and its driver exchange them. */
#ifndef SDR_WORK_H
#define SDR_WORK_H

#include <sdr_port.h>

#define SDR_MAX_SGE 32
#define SDR_MAX_WR 32768
#define SDR_MAX_MESSAGE 0x80000000u

/* The first seven are also opcodes on the wire. */
enum sdr_op {
	SDR_OP_SEND = 1,
	SDR_OP_WRITE,
	SDR_OP_READ,
	SDR_OP_CMP_SWAP,
	SDR_OP_FETCH_ADD,
	SDR_OP_ATOMIC_WRITE,
	SDR_OP_FLUSH,
	SDR_OP_LOCAL,		/* Registration or binding. */
	SDR_OP_LOCAL_INV,	/* Waits for earlier SDR_WR_ALIASED reads; if fenced, for all. */
};

/* These have the values of enum ib_wc_status. */
enum sdr_status {
	SDR_OK = 0,
	SDR_LOC_LEN_ERR = 1,
	SDR_LOC_QP_OP_ERR = 2,
	SDR_LOC_PROT_ERR = 4,
	SDR_FLUSH_ERR = 5,
	SDR_MW_BIND_ERR = 6,
	SDR_BAD_RESP_ERR = 7,
	SDR_REM_INV_REQ_ERR = 9,
	SDR_REM_ACCESS_ERR = 10,
	SDR_REM_OP_ERR = 11,
	SDR_RETRY_EXC_ERR = 12,
	SDR_RNR_RETRY_EXC_ERR = 13,
};

/* The right that one access needs. All but the first and last are enum ib_access_flags. */
#define SDR_ACCESS_LOCAL_READ 0
#define SDR_ACCESS_LOCAL_WRITE BIT(0)
#define SDR_ACCESS_REMOTE_WRITE BIT(1)
#define SDR_ACCESS_REMOTE_READ BIT(2)
#define SDR_ACCESS_REMOTE_ATOMIC BIT(3)
#define SDR_ACCESS_FLUSH_GLOBAL BIT(8)
#define SDR_ACCESS_FLUSH_PERSISTENT BIT(9)
/* With SDR_ACCESS_LOCAL_WRITE: the key is a receive's, and so of its queue's domain. */
#define SDR_ACCESS_RECEIVE BIT(30)
#define SDR_RECEIVE_RIGHTS (SDR_ACCESS_LOCAL_WRITE | SDR_ACCESS_RECEIVE)

#define SDR_WR_IMM BIT(0)
#define SDR_WR_INVALIDATE BIT(1)
#define SDR_WR_SOLICITED BIT(2)
#define SDR_WR_SIGNALED BIT(3)
#define SDR_WR_FENCE BIT(4)
/* Set by the driver on a read whose memory has other addresses too, or can be invalidated. */
#define SDR_WR_ALIASED BIT(5)

/* For FLUSH, in sdr_wqe.imm. */
#define SDR_FLUSH_GLOBAL BIT(0)
#define SDR_FLUSH_PERSISTENT BIT(1)
#define SDR_FLUSH_WHOLE_REGION BIT(2)

struct sdr_sge {
	u64 addr;
	u32 length;
	u32 key;
};

struct sdr_sgl {
	const struct sdr_sge *sge;
	u32 count;
	u32 length;		/* Their sum, at most SDR_MAX_MESSAGE. */
};

struct sdr_wqe {
	u64 id;
	enum sdr_op op;
	enum sdr_status status;	/* If not SDR_OK, the request fails with it in its turn. */
	u32 flags;		/* SDR_WR_* */
	u32 tag;		/* The driver's own; it comes back in the completion. */
	struct sdr_sgl sgl;	/* With inline data, and for FLUSH, only its length counts. */
	const u8 *inline_data;
	u64 remote_addr;
	u32 rkey;
	u32 imm;		/* Immediate data or the key to invalidate, in host order. */
	u64 operand;		/* To compare, to add, or to write atomically. */
	u64 swap;
};

struct sdr_rqe {
	enum sdr_status status;	/* If not SDR_OK, the receive fails with it when it is used. */
	struct sdr_sgl sgl;
};

/* A write to memory that goes on after the call that started it. The driver reads only @len. */
struct sdr_ticket {
	u64 msn;
	u32 len;
	bool response;
};

struct sdr_send_done {
	u64 id;
	enum sdr_status status;
	u32 tag;
	u32 length;
	bool signaled;		/* Asked for, or failed. */
};

struct sdr_recv_done {
	enum sdr_status status;
	enum sdr_op op;		/* SEND or WRITE */
	u32 flags;		/* SDR_WR_IMM, SDR_WR_INVALIDATE, SDR_WR_SOLICITED */
	u32 length;
	u32 imm;
};

#endif
