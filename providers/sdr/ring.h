// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The provider's ends of the rings that it shares with the driver. sdr_abi.h has the protocol.
#pragma once

#include <infiniband/verbs.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "sdr_abi.h"

namespace sdr {

static_assert(sizeof(sdr_ring_header) == 192 && offsetof(sdr_ring_header, head) == 64 &&
              offsetof(sdr_ring_header, wake) == 128);
static_assert(sizeof(sdr_send_wqe) == 48 && offsetof(sdr_send_wqe, rdma) == 24);
static_assert(sizeof(sdr_recv_wqe) == 16);
static_assert(sizeof(sdr_cqe) == 64 && offsetof(sdr_cqe, status) == 32);
static_assert(sizeof(sdr_abi_sge) == sizeof(ibv_sge) &&
              offsetof(sdr_abi_sge, lkey) == offsetof(ibv_sge, lkey));

class Mapping {
 public:
  Mapping() = default;
  ~Mapping() { unmap(); }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  // Returns 0 or an errno. An earlier mapping goes only once the new one is in place.
  int map(const ibv_context& context, const sdr_map_info& info) noexcept {
    void* base = mmap(nullptr, info.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, context.cmd_fd,
                      static_cast<off_t>(info.offset));
    if (base == MAP_FAILED) return errno;
    unmap();
    base_ = static_cast<std::byte*>(base);
    bytes_ = info.bytes;
    return 0;
  }

  std::byte* at(std::size_t offset) const noexcept { return base_ + offset; }

 private:
  void unmap() noexcept {
    if (base_) munmap(base_, bytes_);
  }

  std::byte* base_ = nullptr;
  std::size_t bytes_ = 0;
};

template <typename Entry>
class Ring {
 public:
  // A resized ring has the old one's indices, so the private copies of those stay right.
  void attach(const Mapping& mapping, const sdr_ring_info& info) noexcept {
    header_ = reinterpret_cast<sdr_ring_header*>(mapping.at(info.offset));
    info_ = info;
  }

  std::uint32_t slots() const noexcept { return info_.slots; }
  std::uint32_t max_sge() const noexcept { return info_.max_sge; }

 protected:
  Entry* slot(std::uint32_t index) const noexcept {
    const std::size_t offset = std::size_t{index & (info_.slots - 1)} * info_.slot_bytes;
    return reinterpret_cast<Entry*>(reinterpret_cast<std::byte*>(header_ + 1) + offset);
  }

  auto tail() const noexcept { return std::atomic_ref{header_->tail}; }
  auto head() const noexcept { return std::atomic_ref{header_->head}; }
  auto wake() const noexcept { return std::atomic_ref{header_->wake}; }
  auto closed() const noexcept { return std::atomic_ref{header_->closed}; }
  auto end() const noexcept { return std::atomic_ref{header_->end}; }

 private:
  sdr_ring_header* header_ = nullptr;
  sdr_ring_info info_{};
};

// Work requests are staged one by one, and then published or discarded together.
template <typename Entry>
class WorkRing : public Ring<Entry> {
 public:
  // The slot to fill next, or null if the ring is full.
  Entry* vacant() noexcept {
    // The driver's index is in a contended cache line, so it is read only when it matters.
    if (staged_ - known_head_ >= this->slots()) {
      known_head_ = this->head().load(std::memory_order_acquire);
      if (staged_ - known_head_ >= this->slots()) return nullptr;
    }
    return this->slot(staged_);
  }

  void stage() noexcept { ++staged_; }
  void discard() noexcept { staged_ = published_; }

  // Returns whether the driver needs the doorbell.
  [[nodiscard]] bool publish(bool signaled = false) noexcept {
    if (staged_ == published_) return false;
    published_ = staged_;
    this->tail().store(published_, std::memory_order_release);
    // The driver stores wake, fences and loads tail, so one of the two sees the other.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    const std::uint32_t wake = this->wake().load(std::memory_order_relaxed);
    return wake != 0 && (wake != SDR_WAKE_SIGNALED || signaled);
  }

  std::uint32_t published() const noexcept { return published_; }

  // The errno of a post that published up to `tail`, given that of its doorbell.
  int outcome(std::uint32_t tail, int doorbell_error) const noexcept {
    if (!this->closed().load(std::memory_order_acquire)) return doorbell_error;
    const std::uint32_t end = this->end().load(std::memory_order_relaxed);
    return static_cast<std::int32_t>(end - tail) >= 0 ? 0 : EIO;
  }

 private:
  std::uint32_t staged_ = 0;
  std::uint32_t published_ = 0;
  std::uint32_t known_head_ = 0;
};

class CompletionRing : public Ring<sdr_cqe> {
 public:
  // The oldest completion not yet taken, or null. It stays valid until release().
  const sdr_cqe* take() noexcept {
    if (taken_ == known_tail_) {
      known_tail_ = tail().load(std::memory_order_acquire);
      if (taken_ == known_tail_) return nullptr;
    }
    return slot(taken_++);
  }

  void release() noexcept { head().store(taken_, std::memory_order_release); }

  // Drops one QP's completions. The others close up towards the tail, which is the driver's.
  void remove(std::uint32_t qp_num) noexcept {
    known_tail_ = tail().load(std::memory_order_acquire);
    std::uint32_t kept = known_tail_;
    for (std::uint32_t index = known_tail_; index != taken_;) {
      const sdr_cqe* cqe = slot(--index);
      if (cqe->qp_num != qp_num) *slot(--kept) = *cqe;
    }
    taken_ = kept;
    release();
  }

  void arm(std::uint32_t bits) noexcept {
    wake().fetch_or(bits, std::memory_order_relaxed);
    // The driver stores tail, fences and loads wake: it sends the event, or the next poll succeeds.
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

 private:
  std::uint32_t taken_ = 0;
  std::uint32_t known_tail_ = 0;
};

}  // namespace sdr
