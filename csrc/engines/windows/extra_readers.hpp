// The readers that a network has beyond its `sources`. They pause while batches are so cheap to
// prepare that taking turns at the source would cost more.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

namespace spb::ppis::windows {

/// Any thread may call this.
class ExtraReaders {
 public:
  explicit ExtraReaders(std::size_t count) : working_(count) {}

  /// If the calling reader is to pause, returns a ticket for has_resumed().
  std::optional<std::uint64_t> try_pause() {
    if (working_.load(std::memory_order_relaxed) == 0) return std::nullopt;
    const std::scoped_lock lock(mutex_);
    if (working_ == 0 || has_ended_) return std::nullopt;
    --working_;
    ++paused_;
    return resumptions_.load();
  }
  [[nodiscard]] bool has_resumed(std::uint64_t ticket) const noexcept {
    return resumptions_.load() != ticket;
  }

  /// Returns how many readers the caller must wake. After `for_good`, none pauses again.
  std::size_t resume(bool for_good) {
    if (!for_good && paused_.load(std::memory_order_relaxed) == 0) return 0;
    const std::scoped_lock lock(mutex_);
    has_ended_ = has_ended_ || for_good;
    ++resumptions_;
    working_ += paused_;
    return paused_.exchange(0);
  }

 private:
  std::mutex mutex_;
  std::atomic<std::size_t> working_;
  std::atomic<std::size_t> paused_{0};
  std::atomic<std::uint64_t> resumptions_{0};
  bool has_ended_ = false;
};

}  // namespace spb::ppis::windows
