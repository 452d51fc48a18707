// Sums that a serial stage keeps apart for each thread that runs it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "harness/timing/stage_times.hpp"

namespace spb::detail {

/// A pool of threads may run a serial stage on another core for each batch, and every cache line
/// that the stage writes then has to follow it. With a copy for each thread, none has to. Threads
/// share copies if there are many, so only one thread at a time may call of().
template <class Sums>
class ByThread {
 public:
  [[gnu::always_inline]] Sums& of(std::uint32_t thread) {
    std::unique_ptr<Sums>& own = copies_[thread % kCopies];
    if (!own) [[unlikely]] {
      own = std::make_unique<Sums>();
    }
    return *own;
  }

  void for_each(auto use) const {
    for (const std::unique_ptr<Sums>& each : copies_) {
      if (each) use(*each);
    }
  }

 private:
  static constexpr std::size_t kCopies = 64;
  std::array<std::unique_ptr<Sums>, kCopies> copies_;
};

/// Returns the times of one replica that all of those threads ran in turn.
inline StageTimes in_turn(const ByThread<StageTimes>& by_thread) {
  StageTimes sum;
  by_thread.for_each([&](const StageTimes& each) { sum.merge(each); });
  sum.replicas = 1;
  sum.busiest = static_cast<Nanos>(sum.per_batch.sum());
  return sum;
}

}  // namespace spb::detail
