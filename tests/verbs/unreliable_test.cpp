// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// UC, UD and multicast, on a path that loses nothing.
#include <arpa/inet.h>

#include <deque>

#include "verbs/fixture.h"

namespace verbs {
namespace {

class UnreliableConnection : public TwoHosts {
 protected:
  Connection link{a, b, {.type = IBV_QPT_UC}};
};

TEST_F(UnreliableConnection, CarriesSendsAndWrites) {
  const Buffer inbox(b, kBytes);
  link.b.post_receive({inbox.whole()}, 1);
  link.b.post_receive({}, 2);
  EXPECT_EQ(link.a.run(Request::send({source.whole()})), IBV_WC_SUCCESS);
  EXPECT_EQ(link.a.run(Request::write({source.whole()}, target.remote()).immediate(7)),
            IBV_WC_SUCCESS);
  EXPECT_EQ(link.b.received().byte_len, kBytes);
  EXPECT_EQ(ntohl(link.b.received().imm_data), 7U);
  EXPECT_TRUE(inbox.copy() == source.copy());
  EXPECT_TRUE(target.copy() == source.copy());
}

TEST_F(UnreliableConnection, DropsWhatItCannotPlaceAndGoesOn) {
  const Buffer flag(b, 8);
  EXPECT_EQ(link.a.run(Request::send({source.whole()})), IBV_WC_SUCCESS);
  EXPECT_EQ(link.a.run(Request::write({source.whole()}, target.remote(1))), IBV_WC_SUCCESS);
  EXPECT_EQ(link.a.run(Request::write({source.sge(0, 8)}, flag.remote())), IBV_WC_SUCCESS);
  wait_until("the last WRITE", [&] { return flag.word(0) != 0; });
  EXPECT_TRUE(is_clear(target));
  link.b.post_receive({target.whole()});
  EXPECT_EQ(link.a.run(Request::send({source.sge(0, 5)})), IBV_WC_SUCCESS);
  EXPECT_EQ(link.b.received().byte_len, 5U);
}

class Datagrams : public TwoHosts {
 protected:
  static Owned<ibv_ah> make_ah(const Host& from, const ibv_gid& to) {
    ibv_ah_attr route = from.route_to(to);
    return own(ibv_create_ah(from.pd.get(), &route), "ibv_create_ah");
  }

  Request datagram(std::size_t length, std::uint32_t qkey = kQkey) {
    return Request::send({source.sge(0, length)}).to(ah.get(), link.b.number(), qkey);
  }

  std::size_t mtu() const {
    ibv_port_attr port;
    check(ibv_query_port(a.context.get(), 1, &port), "ibv_query_port");
    return std::size_t{128} << port.active_mtu;
  }

  bool is_ipv4() const { return a.gid.global.subnet_prefix == 0; }

  ibv_gid group() const {
    ibv_gid gid;
    inet_pton(AF_INET6, is_ipv4() ? "::ffff:239.1.2.3" : "ff0e::123", gid.raw);
    return gid;
  }

  const Owned<ibv_ah> ah = make_ah(a, b.gid);
  Connection link{a, b, {.type = IBV_QPT_UD}};
};

TEST_F(Datagrams, ArriveBehindAHeaderThatCanBeAnswered) {
  link.b.post_receive({target.whole()});
  ASSERT_EQ(link.a.run(datagram(mtu()).immediate(9)), IBV_WC_SUCCESS);
  ibv_wc wc = link.b.received();
  EXPECT_EQ(wc.byte_len, kGrhBytes + mtu());
  EXPECT_EQ(wc.wc_flags, IBV_WC_GRH | IBV_WC_WITH_IMM);
  EXPECT_EQ(ntohl(wc.imm_data), 9U);
  EXPECT_EQ(wc.src_qp, link.a.number());
  EXPECT_EQ(wc.sl, is_ipv4() ? 2 : 1) << "UCX takes the IP version from here";
  EXPECT_TRUE(target.copy(kGrhBytes, mtu()) == source.copy(0, mtu()));

  // Either version's header ends with the source address and then the destination.
  const std::size_t width = is_ipv4() ? 4 : 16;
  EXPECT_EQ(target.copy(kGrhBytes - 2 * width, width),
            Bytes(a.gid.raw + 16 - width, a.gid.raw + 16));
  EXPECT_EQ(target.copy(kGrhBytes - width, width), Bytes(b.gid.raw + 16 - width, b.gid.raw + 16));

  auto* header = reinterpret_cast<ibv_grh*>(target.bytes.data());
  const auto back = own(ibv_create_ah_from_wc(b.pd.get(), &wc, header, 1), "ibv_create_ah_from_wc");
  link.a.post_receive({source.whole()});
  ASSERT_EQ(link.b.run(Request::send({}).to(back.get(), wc.src_qp)), IBV_WC_SUCCESS);
  EXPECT_EQ(link.a.received().byte_len, kGrhBytes);
}

TEST_F(Datagrams, WithTheWrongQkeyAreDropped) {
  link.b.post_receive({target.whole()});
  ASSERT_EQ(link.a.run(datagram(1, kQkey + 1)), IBV_WC_SUCCESS);
  linger();
  ASSERT_EQ(link.a.run(datagram(2)), IBV_WC_SUCCESS);
  EXPECT_EQ(link.b.received().byte_len, kGrhBytes + 2);
}

TEST_F(Datagrams, LongerThanTheMtuFail) {
  EXPECT_EQ(link.a.run(datagram(mtu() + 1)), IBV_WC_LOC_LEN_ERR);
}

TEST_F(Datagrams, LongerThanTheirReceiveAreDroppedAndLeaveItPosted) {
  link.b.post_receive({target.sge(0, kGrhBytes + 99)});
  ASSERT_EQ(link.a.run(datagram(100)), IBV_WC_SUCCESS);
  linger();
  EXPECT_TRUE(is_clear(target));
  ASSERT_EQ(link.a.run(datagram(99)), IBV_WC_SUCCESS);
  const ibv_wc wc = link.b.received();
  EXPECT_EQ(wc.status, IBV_WC_SUCCESS);
  EXPECT_EQ(wc.byte_len, kGrhBytes + 99);
}

TEST_F(Datagrams, LongerThanASharedReceiveLeaveItToOtherQps) {
  const auto srq = b.make_srq(1);
  const QpOptions ud{.type = IBV_QPT_UD}, shared{.type = IBV_QPT_UD, .srq = srq.get()};
  Connection first(a, b, ud, shared), second(a, b, ud, shared);
  ASSERT_EQ(try_post_receive(srq.get(), target.sge(0, kGrhBytes + 99), 0), 0);
  ASSERT_EQ(link.a.run(datagram(100).to(ah.get(), first.b.number())), IBV_WC_SUCCESS);
  linger();
  ASSERT_EQ(link.a.run(datagram(99).to(ah.get(), second.b.number())), IBV_WC_SUCCESS);
  EXPECT_EQ(second.b.received().byte_len, kGrhBytes + 99);
}

// The router forwards no multicast, so the members are on the sender's host.
TEST_F(Datagrams, ReachEveryMemberOfAGroup) {
  const ibv_gid gid = group();
  const auto to_group = make_ah(a, gid);
  const Buffer inbox(a, 2 * kKiB);
  Connection members(a, a, {.type = IBV_QPT_UD});
  const auto send = [&] {
    members.a.post_receive({inbox.sge(0, kKiB)});
    members.b.post_receive({inbox.sge(kKiB, kKiB)});
    return link.a.run(Request::send({source.sge(0, 100)}).to(to_group.get(), 0xffffff));
  };
  for (Qp* qp : {&members.a, &members.b}) ASSERT_EQ(ibv_attach_mcast(qp->get(), &gid, 0), 0);
  ASSERT_EQ(send(), IBV_WC_SUCCESS);
  for (Qp* qp : {&members.a, &members.b}) EXPECT_EQ(qp->received().byte_len, kGrhBytes + 100);
  EXPECT_TRUE(inbox.copy(kKiB + kGrhBytes, 100) == source.copy(0, 100));

  ASSERT_EQ(ibv_detach_mcast(members.a.get(), &gid, 0), 0);
  EXPECT_EQ(ibv_detach_mcast(members.a.get(), &gid, 0), EINVAL);
  ASSERT_EQ(send(), IBV_WC_SUCCESS);
  EXPECT_EQ(members.b.received().status, IBV_WC_SUCCESS);
  EXPECT_FALSE(try_completion(members.a.get()->recv_cq));
  EXPECT_EQ(ibv_detach_mcast(members.b.get(), &gid, 0), 0);
}

TEST_F(Datagrams, EachLidOfAGroupIsDetachedOnItsOwn) {
  const ibv_gid gid = group();
  for (const int lid : {1, 2}) ASSERT_EQ(ibv_attach_mcast(link.a.get(), &gid, lid), 0);
  for (const int lid : {1, 2}) EXPECT_EQ(ibv_detach_mcast(link.a.get(), &gid, lid), 0);
}

TEST_F(Datagrams, GroupsAndTheirMembersAreLimited) {
  const auto nth_group = [&](int n) {
    ibv_gid gid = group();
    gid.raw[14] = n >> 8;
    gid.raw[15] = n & 0xff;
    return gid;
  };
  const auto attach = [&](const Qp& qp, int n) {
    const ibv_gid gid = nth_group(n);
    return ibv_attach_mcast(qp.get(), &gid, 0);
  };
  const auto detach = [&](const Qp& qp, int n) {
    const ibv_gid gid = nth_group(n);
    return ibv_detach_mcast(qp.get(), &gid, 0);
  };

  for (int n = 0; n < a.limits.max_mcast_grp; ++n) ASSERT_EQ(attach(link.a, n), 0) << n;
  EXPECT_EQ(attach(link.a, a.limits.max_mcast_grp), ENOMEM);
  for (int n = 0; n < a.limits.max_mcast_grp; ++n) ASSERT_EQ(detach(link.a, n), 0) << n;

  std::deque<Qp> members;
  for (int n = 0; n < a.limits.max_mcast_qp_attach; ++n) {
    ASSERT_EQ(attach(members.emplace_back(a, QpOptions{.type = IBV_QPT_UD}), 0), 0) << n;
  }
  EXPECT_EQ(attach(link.a, 0), ENOMEM);
  for (const Qp& member : members) EXPECT_EQ(detach(member, 0), 0);
}

}  // namespace
}  // namespace verbs
