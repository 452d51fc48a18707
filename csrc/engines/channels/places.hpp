// A bound on the values that the workers of one farm hold, whichever senders they came from.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "engines/channels/waiting.hpp"

namespace spb::ppis {

/// Two farms of N workers that are joined all-to-all have N * N queues between them. If those could
/// all fill, latency would grow with N. A sender therefore first takes one of the farm's places, of
/// which each worker brings one for the value at work, and one for each value that may wait.
///
/// Senders get places in the order in which they asked. With an ordinary semaphore one sender can
/// be passed over many times, and where order is restored, all later values then wait for its
/// value.
class Places {
 public:
  Places(std::size_t workers, std::size_t queue)
      : granted_(workers * (queue + 1)), wakes_(workers) {}

  /// Waits for a place.
  void take(WaitPolicy policy) noexcept {
    const std::uint64_t ticket = next_ticket_.fetch_add(1, std::memory_order_relaxed);
    await(wakes_[ticket % wakes_.size()], policy,
          [&](std::uint32_t) { return ticket < granted_.load(std::memory_order_acquire); });
  }
  void give_back() noexcept {
    wakes_[granted_.fetch_add(1, std::memory_order_release) % wakes_.size()].increment();
  }

 private:
  alignas(threading::kCacheLine) std::atomic<std::uint64_t> next_ticket_{0};
  // Each ticket below this has a place.
  alignas(threading::kCacheLine) std::atomic<std::uint64_t> granted_;
  // Tickets take these counters in turn, so that a free place wakes one sender and not all.
  std::vector<threading::FutexCounter> wakes_;
};

}  // namespace spb::ppis
