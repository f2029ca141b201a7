// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Makes the payload of each arriving packet lie in small pieces, as many NICs leave it and veth
 * does not. No byte is copied: the fragments are only described anew.
 */

#include <linux/module.h>
#include <linux/netfilter.h>
#include <linux/skbuff.h>
#include <net/net_namespace.h>

static unsigned int piece_bytes = 4096;
module_param(piece_bytes, uint, 0644);
MODULE_PARM_DESC(piece_bytes, "Pieces end at the multiples of this within a page (default 4096)");

static unsigned long cuts;
module_param(cuts, ulong, 0444);
MODULE_PARM_DESC(cuts, "About how many cuts have been made");

/* Returns the part that takes the next piece: @part, or a new one that is chained behind it. */
static struct sk_buff *make_room(struct sk_buff *skb, struct sk_buff *part)
{
	struct sk_buff *next;

	if (skb_shinfo(part)->nr_frags < MAX_SKB_FRAGS)
		return part;
	next = alloc_skb(0, GFP_ATOMIC);
	if (part == skb)
		skb_shinfo(skb)->frag_list = next;
	else
		part->next = next;
	return next;
}

static struct sk_buff *add_pieces(struct sk_buff *skb, struct sk_buff *part, const skb_frag_t *frag,
				  u32 size)
{
	const u32 end = skb_frag_off(frag) + skb_frag_size(frag);
	u32 offset, len;

	for (offset = skb_frag_off(frag); offset < end; offset += len, cuts++) {
		part = make_room(skb, part);
		if (!part)
			break;
		len = min(size - offset % size, end - offset);
		get_page(skb_frag_page(frag));
		skb_fill_page_desc(part, skb_shinfo(part)->nr_frags, skb_frag_page(frag), offset,
				   len);
		if (part != skb)
			skb_len_add(part, len);
	}
	return part;
}

static unsigned int cut(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	const u32 size = max(READ_ONCE(piece_bytes), 1U);
	skb_frag_t frags[MAX_SKB_FRAGS];
	struct sk_buff *part = skb;
	u32 i, count;

	if (!skb_shinfo(skb)->nr_frags || skb_has_frag_list(skb) || skb_zcopy(skb) ||
	    skb->pp_recycle || skb_unclone(skb, GFP_ATOMIC))
		return NF_ACCEPT;
	count = skb_shinfo(skb)->nr_frags;
	memcpy(frags, skb_shinfo(skb)->frags, count * sizeof(frags[0]));
	skb_shinfo(skb)->nr_frags = 0;
	for (i = 0; i < count; i++) {
		if (part)
			part = add_pieces(skb, part, &frags[i], size);
		put_page(skb_frag_page(&frags[i]));
	}
	return part ? NF_ACCEPT : NF_DROP;
}

static const struct nf_hook_ops hooks[] = {
	{ .hook = cut, .pf = NFPROTO_IPV4, .hooknum = NF_INET_LOCAL_IN },
	{ .hook = cut, .pf = NFPROTO_IPV6, .hooknum = NF_INET_LOCAL_IN },
};

static int __net_init pieces_enter(struct net *net)
{
	return nf_register_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

static void __net_exit pieces_leave(struct net *net)
{
	nf_unregister_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

static struct pernet_operations pieces_ops = {
	.init = pieces_enter,
	.exit = pieces_leave,
};

static int __init pieces_init(void)
{
	return register_pernet_subsys(&pieces_ops);
}

static void __exit pieces_exit(void)
{
	unregister_pernet_subsys(&pieces_ops);
}

module_init(pieces_init);
module_exit(pieces_exit);

MODULE_DESCRIPTION("Cuts arriving payloads into pieces, for tests of sdr_rdma");
MODULE_LICENSE("Dual BSD/GPL");
