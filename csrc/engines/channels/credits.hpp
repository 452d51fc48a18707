// A bound on the batches in flight.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engines/channels/waiting.hpp"

namespace spb::ppis {

/// A semaphore that one thread acquires and any thread releases. The count is below 2^31.
class Credits {
 public:
  Credits(std::size_t count, WaitPolicy policy)
      : count_(static_cast<std::uint32_t>(count)), policy_(policy) {}

  void acquire() noexcept {
    // The releasing side's cache line is read only when the credits known so far are used up.
    if (threading::FutexCounter::wrap(acquired_ - known_released_) == count_) {
      await(released_, policy_, [this](std::uint32_t seen) { return seen != known_released_; });
      known_released_ = released_.load();
    }
    ++acquired_;
  }
  void release() noexcept { released_.increment(); }
  /// Releases a credit, and hands the credits over sixteen at a time. This spares most batches an
  /// atomic operation on a shared cache line. Only one thread may call it, and the count must be
  /// well above sixteen.
  void release_lazily() noexcept {
    if (++held_back_ % kLazyCredits == 0) released_.increment(kLazyCredits);
  }

 private:
  static constexpr std::uint32_t kLazyCredits = 16;

  std::uint32_t count_;
  WaitPolicy policy_;
  std::uint32_t acquired_ = 0;
  std::uint32_t known_released_ = 0;
  alignas(threading::kCacheLine) threading::FutexCounter released_;
  alignas(threading::kCacheLine) std::uint32_t held_back_ = 0;
};

}  // namespace spb::ppis
