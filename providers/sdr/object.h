// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What all verbs objects have in common: their memory, their lock and how their creation fails.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <memory>

namespace sdr {

// Allocates from the C library. The provider is loaded into every verbs program on the host, and
// so must not bring a C++ run-time library of its own choice along.
struct Object {
  static void* operator new(std::size_t size) noexcept { return std::malloc(size); }
  static void operator delete(void* memory) noexcept { std::free(memory); }
};

// A zeroed object, or null with errno set.
template <typename T>
std::unique_ptr<T> make() noexcept {
  return std::make_unique<T>();
}

// The result of a verb that could not create its object.
inline std::nullptr_t failure(int error) noexcept {
  errno = error;
  return nullptr;
}

// The result of a verb that destroys `object`, which outlives a refusal.
template <typename T>
int delete_unless(int error, T* object) noexcept {
  if (error == 0) delete object;
  return error;
}

class QueueLock {
 public:
  QueueLock() noexcept { pthread_spin_init(&lock_, PTHREAD_PROCESS_PRIVATE); }
  ~QueueLock() { pthread_spin_destroy(&lock_); }
  QueueLock(const QueueLock&) = delete;
  QueueLock& operator=(const QueueLock&) = delete;

  // For a queue that the application promises to use from one thread at a time.
  void elide() noexcept { elided_ = true; }

  void lock() noexcept {
    if (!elided_) pthread_spin_lock(&lock_);
  }
  void unlock() noexcept {
    if (!elided_) pthread_spin_unlock(&lock_);
  }

 private:
  pthread_spinlock_t lock_;
  bool elided_ = false;
};

}  // namespace sdr
