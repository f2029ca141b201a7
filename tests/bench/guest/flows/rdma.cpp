// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Delivery is a completion at the end that gets the data, so WRITEs carry an immediate value.
#include <algorithm>

#include "bench/guest/flows/flow.h"
#include "verbs/lib/verbs.h"

namespace flows {
namespace {

using namespace verbs;

class RdmaFlow : public Flow {
 public:
  RdmaFlow(const Work& work, const std::string& from, const std::string& to)
      : work_(work),
        sender_(from),
        receiver_(to),
        source_(sender_, work.message_bytes),
        sink_(receiver_, work.message_bytes,
              kAllAccess | (work.kind == "ordered" ? 0 : IBV_ACCESS_RELAXED_ORDERING)),
        out_(sender_, {.cap = {work.depth, 1, 1, 1}}),
        in_(receiver_, {.cap = {work.depth, 2 * work.depth, 1, 1}}) {}

  void connect() override {
    in_.connect(out_);
    for (std::uint32_t i = 0; i < 2 * work_.depth; ++i) in_.post_receive({sink_.whole()});
    out_.connect(in_);
  }

  std::uint64_t advance(std::uint64_t offered) override {
    Qp& requester = reads() ? in_ : out_;
    while (const auto bytes = take(requester.get()->send_cq)) {
      --outstanding_;
      if (reads()) delivered_ += *bytes;
    }
    while (const auto bytes = take(in_.get()->recv_cq)) {
      delivered_ += *bytes;
      in_.post_receive({sink_.whole()});
    }
    for (; posted_ < offered && outstanding_ < work_.depth; ++outstanding_) {
      const auto bytes = std::min<std::uint64_t>(offered - posted_, work_.message_bytes);
      requester.post(request(bytes));
      posted_ += bytes;
    }
    return delivered_;
  }

 private:
  bool reads() const { return work_.kind == "read"; }

  static std::optional<std::uint32_t> take(ibv_cq* cq) {
    const auto wc = try_completion(cq);
    if (!wc) return std::nullopt;
    check(wc->status ? EIO : 0, ibv_wc_status_str(wc->status));
    return wc->byte_len;
  }

  Request request(std::size_t bytes) const {
    if (reads()) return Request::read({sink_.sge(0, bytes)}, source_.remote());
    if (work_.kind == "send") return Request::send({source_.sge(0, bytes)});
    return Request::write({source_.sge(0, bytes)}, sink_.remote()).immediate(0);
  }

  const Work work_;
  const Host sender_, receiver_;
  const Buffer source_, sink_;
  Qp out_, in_;
  std::uint32_t outstanding_ = 0;
  std::uint64_t posted_ = 0, delivered_ = 0;
};

}  // namespace

std::unique_ptr<Flow> make_rdma_flow(const Work& work, const std::string& from,
                                     const std::string& to) {
  return std::make_unique<RdmaFlow>(work, from, to);
}

}  // namespace flows
