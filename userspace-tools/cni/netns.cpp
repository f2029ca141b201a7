// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cni/netns.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <cstdlib>
#include <cstring>

#include "cni/failure.h"

namespace sdr::cni {
namespace {

Descriptor open_namespace(const std::string& path) {
  const auto invalid = [&](const char* reason) {
    return Failure(Code::kInvalidVariable, "CNI_NETNS '{}' is not a network namespace: {}", path,
                   reason);
  };
  // Opening another kind of file could block, or start a device.
  struct statfs system {};
  if (statfs(path.c_str(), &system) != 0) throw invalid(std::strerror(errno));
  if (system.f_type != NSFS_MAGIC) throw invalid("no namespace is mounted there");
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw invalid(std::strerror(errno));
  if (ioctl(file.get(), NS_GET_NSTYPE) != CLONE_NEWNET) throw invalid("it is of another kind");
  return file;
}

ino_t inode_of(const Descriptor& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0) throw system_error("look at a network namespace");
  return status.st_ino;
}

}  // namespace

PodVisit::PodVisit(const std::string& path)
    : node_(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC)) {
  if (!node_) throw system_error("open the node's network namespace");
  const Descriptor pod = open_namespace(path);
  if (inode_of(pod) == inode_of(node_)) {
    throw Failure(Code::kInvalidVariable, "CNI_NETNS '{}' is the node's own network namespace",
                  path);
  }
  if (setns(pod.get(), CLONE_NEWNET) != 0) throw system_error("enter " + path);
}

PodVisit::~PodVisit() {
  // Going on would do the node's work in the pod.
  if (setns(node_.get(), CLONE_NEWNET) != 0) std::abort();
}

}  // namespace sdr::cni
