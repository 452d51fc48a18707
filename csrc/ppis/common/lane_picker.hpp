// On-demand scheduling for runtimes in which a batch's lane is chosen when its task is made.
#pragma once

#include <atomic>
#include <cstddef>
#include <vector>

#include "harness/core/futex.hpp"

namespace spb::ppis {

/// Counts the batches that each lane has been given and has not yet passed on.
class LanePicker {
 public:
  explicit LanePicker(std::size_t lanes) : loads_(lanes) {}

  /// Returns the least loaded lane. The search starts after the last choice, so that equally loaded
  /// lanes take turns. Only one thread at a time may call this.
  std::size_t pick() noexcept { return last_ = pick_after(last_); }

  /// Works like pick(), for several threads at once that each keep their own last choice.
  std::size_t pick_after(std::size_t last) noexcept {
    std::size_t best = (last + 1) % loads_.size();
    std::size_t least = loads_[best].batches.load(std::memory_order_relaxed);
    for (std::size_t i = 2; i <= loads_.size() && least != 0; ++i) {
      const std::size_t lane = (last + i) % loads_.size();
      if (const std::size_t load = loads_[lane].batches.load(std::memory_order_relaxed);
          load < least) {
        best = lane;
        least = load;
      }
    }
    loads_[best].batches.fetch_add(1, std::memory_order_relaxed);
    return best;
  }

  void leave(std::size_t lane) noexcept {
    loads_[lane].batches.fetch_sub(1, std::memory_order_relaxed);
  }

 private:
  /// Each lane's threads write its count, so no two counts share a cache line.
  struct alignas(threading::kCacheLine) Load {
    std::atomic<std::size_t> batches{0};
  };

  std::vector<Load> loads_;
  std::size_t last_ = 0;
};

}  // namespace spb::ppis
