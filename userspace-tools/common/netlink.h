// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Netlink requests and their answers, on libnl.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/address.h"

struct nl_msg;
struct nl_sock;

namespace sdr {

// A run of attributes. One that is absent or too short reads as zero or as empty.
class Attributes {
 public:
  explicit Attributes(std::string_view bytes);

  bool has(int type) const { return values_.contains(type); }
  std::string_view bytes(int type) const;
  // Of 32 or 64 bits.
  std::uint64_t number(int type) const;
  std::string text(int type) const;
  Address address(int type) const;
  std::vector<Attributes> nests(int type) const;

 private:
  std::multimap<int, std::string> values_;
};

class Request {
 public:
  Request(int type, int flags);

  // The family's own header, which comes before any attribute.
  template <typename Header>
  Request& header(Header header) {
    return append(&header, sizeof(header));
  }
  Request& put(int type, std::uint32_t value);
  Request& put(int type, const std::string& value);
  Request& put_bytes(int type, std::string_view value);
  Request& put_nest(int type, const std::map<int, std::uint32_t>& values);

  nl_msg* message() const { return message_.get(); }

 private:
  Request& append(void* data, std::size_t size);

  std::unique_ptr<nl_msg, void (*)(nl_msg*)> message_;
};

class Netlink {
 public:
  explicit Netlink(int protocol);

  // The number of a generic family, or a negative one if the kernel has no such family.
  int resolve(const char* family);
  // The payload of each answer. A refusal is thrown as "cannot ACTION", with the kernel's reason.
  std::vector<std::string> exchange(const Request& request, const std::string& action);

 private:
  std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket_;
};

}  // namespace sdr
