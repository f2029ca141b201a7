// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A connection whose two ends are both in this process.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace flows {

struct Work {
  std::string kind = "write";
  std::uint32_t message_bytes = 65536;
  std::uint32_t depth = 512;
};

class Flow {
 public:
  virtual ~Flow() = default;
  // Nothing is sent before this.
  virtual void connect() = 0;
  // Sends what it can of the first `offered` bytes, without waiting. Returns how many the
  // receiving program has had so far.
  virtual std::uint64_t advance(std::uint64_t offered) = 0;
};

// Each end is DEVICE:GID_INDEX.
std::unique_ptr<Flow> make_rdma_flow(const Work& work, const std::string& from,
                                     const std::string& to);
// Each end is NAMESPACE_FILE:IPV4_ADDRESS, and the kind of work names a congestion controller.
std::unique_ptr<Flow> make_tcp_flow(const Work& work, const std::string& from,
                                    const std::string& to);

}  // namespace flows
