// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "common/netlink.h"

#include <netlink/attr.h>
#include <netlink/genl/ctrl.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include <cstring>

#include "common/error.h"

namespace sdr {
namespace {

void check(int result, const std::string& action) {
  if (result < 0) throw Error("cannot {}: {}", action, nl_geterror(result));
}

void check_room(int result) { check(result, "build a netlink message"); }

template <typename T>
T read_as(std::string_view bytes) {
  T value{};
  if (bytes.size() >= sizeof(value)) std::memcpy(&value, bytes.data(), sizeof(value));
  return value;
}

struct Answers {
  static int on_message(nl_msg* message, void* self) {
    const nlmsghdr* header = nlmsg_hdr(message);
    static_cast<Answers*>(self)->payloads.emplace_back(static_cast<char*>(nlmsg_data(header)),
                                                       nlmsg_datalen(header));
    return NL_OK;
  }

  // With NETLINK_CAP_ACK, the kernel's explanation directly follows the error.
  static int on_error(sockaddr_nl*, nlmsgerr* error, void* self) {
    auto& answers = *static_cast<Answers*>(self);
    const auto* header = reinterpret_cast<const nlmsghdr*>(error) - 1;
    answers.error = -error->error;
    if (header->nlmsg_flags & NLM_F_ACK_TLVS) {
      const Attributes details(
          {reinterpret_cast<const char*>(error + 1), nlmsg_datalen(header) - sizeof(*error)});
      answers.reason = details.text(NLMSGERR_ATTR_MSG);
    }
    return NL_STOP;
  }

  std::vector<std::string> payloads;
  int error = 0;
  std::string reason;
};

}  // namespace

Attributes::Attributes(std::string_view bytes) {
  auto left = static_cast<int>(bytes.size());
  for (auto* attribute = reinterpret_cast<const nlattr*>(bytes.data()); nla_ok(attribute, left);
       attribute = nla_next(attribute, &left)) {
    values_.emplace(nla_type(attribute),
                    std::string(static_cast<char*>(nla_data(attribute)), nla_len(attribute)));
  }
}

std::string_view Attributes::bytes(int type) const {
  const auto found = values_.find(type);
  return found == values_.end() ? std::string_view() : found->second;
}

std::uint64_t Attributes::number(int type) const {
  const auto value = bytes(type);
  return value.size() == 8 ? read_as<std::uint64_t>(value) : read_as<std::uint32_t>(value);
}

std::string Attributes::text(int type) const {
  const auto value = bytes(type);
  return std::string(value.substr(0, value.find('\0')));
}

Address Attributes::address(int type) const { return Address(read_as<in6_addr>(bytes(type))); }

std::vector<Attributes> Attributes::nests(int type) const {
  std::vector<Attributes> nests;
  for (auto [at, end] = values_.equal_range(type); at != end; ++at) nests.emplace_back(at->second);
  return nests;
}

Request::Request(int type, int flags) : message_(nlmsg_alloc_simple(type, flags), nlmsg_free) {
  if (!message_) throw std::bad_alloc();
}

Request& Request::append(void* data, std::size_t size) {
  check_room(nlmsg_append(message(), data, size, NLMSG_ALIGNTO));
  return *this;
}

Request& Request::put(int type, std::uint32_t value) {
  check_room(nla_put_u32(message(), type, value));
  return *this;
}

Request& Request::put(int type, const std::string& value) {
  check_room(nla_put_string(message(), type, value.c_str()));
  return *this;
}

Request& Request::put_bytes(int type, std::string_view value) {
  check_room(nla_put(message(), type, static_cast<int>(value.size()), value.data()));
  return *this;
}

Request& Request::put_nest(int type, const std::map<int, std::uint32_t>& values) {
  // libnl would drop an empty nest.
  if (values.empty()) return *this;
  nlattr* nest = nla_nest_start(message(), type);
  check_room(nest ? 0 : -NLE_NOMEM);
  for (const auto& [member, value] : values) put(member, value);
  check_room(nla_nest_end(message(), nest));
  return *this;
}

Netlink::Netlink(int protocol) : socket_(nl_socket_alloc(), nl_socket_free) {
  if (!socket_) throw std::bad_alloc();
  check(nl_connect(socket_.get(), protocol), "open a netlink socket");
  nl_socket_enable_msg_peek(socket_.get());
  const int on = 1;
  for (const int option : {NETLINK_CAP_ACK, NETLINK_EXT_ACK}) {
    if (setsockopt(nl_socket_get_fd(socket_.get()), SOL_NETLINK, option, &on, sizeof(on)) != 0) {
      throw system_error("set up a netlink socket");
    }
  }
}

int Netlink::resolve(const char* family) { return genl_ctrl_resolve(socket_.get(), family); }

std::vector<std::string> Netlink::exchange(const Request& request, const std::string& action) {
  Answers answers;
  const std::unique_ptr<nl_cb, void (*)(nl_cb*)> callbacks(nl_cb_alloc(NL_CB_DEFAULT), nl_cb_put);
  if (!callbacks) throw std::bad_alloc();
  nl_cb_set(callbacks.get(), NL_CB_VALID, NL_CB_CUSTOM, Answers::on_message, &answers);
  nl_cb_err(callbacks.get(), NL_CB_CUSTOM, Answers::on_error, &answers);
  check(nl_send_auto(socket_.get(), request.message()), action);
  // Returns at the end of a dump, or after the acknowledgement of any other request.
  const int result = nl_recvmsgs(socket_.get(), callbacks.get());
  if (!answers.reason.empty()) {
    throw SystemError(answers.error, fmt::format("cannot {}: {}", action, answers.reason));
  }
  if (answers.error) throw system_error(action, answers.error);
  check(result, action);
  return std::move(answers.payloads);
}

}  // namespace sdr
