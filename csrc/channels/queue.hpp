// A bounded queue for any number of producers and consumers.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "channels/waiting.hpp"

namespace spb::detail {

/// Each push and each pop draws a ticket, which names a cell and a lap, and waits for that cell's
/// turn. Idle consumers are so served in the order in which they asked: on-demand scheduling, with
/// no emitter thread in between.
template <class T>
class Queue {
 public:
  Queue(std::size_t capacity, WaitPolicy policy) : cells_(capacity), policy_(policy) {}

  /// Waits while the queue is full.
  void push(const T& value) noexcept {
    Cell& cell = take_turn(pushes_, 0);
    cell.value = value;
    cell.turn.increment();
  }

  /// Waits while the queue is empty.
  T pop() noexcept {
    Cell& cell = take_turn(pops_, 1);
    const T value = cell.value;
    cell.turn.increment();
    return value;
  }

 private:
  // A line each, or a producer and a consumer in neighbouring cells would fight for it.
  struct alignas(kCacheLine / 2) Cell {
    WaitWord turn;  // twice the lap while empty, and one more while full
    T value{};
  };

  Cell& take_turn(std::atomic<std::uint64_t>& tickets, std::uint64_t side) noexcept {
    const std::uint64_t ticket = tickets.fetch_add(1, std::memory_order_relaxed);
    Cell& cell = cells_[ticket % cells_.size()];
    const std::uint32_t turn = WaitWord::wrap((2 * (ticket / cells_.size())) + side);
    await(cell.turn, policy_, [turn](std::uint32_t seen) { return seen == turn; });
    return cell;
  }

  std::vector<Cell> cells_;  // read-only, apart from the two counters that each side writes
  WaitPolicy policy_;
  alignas(kCacheLine) std::atomic<std::uint64_t> pushes_{0};
  alignas(kCacheLine) std::atomic<std::uint64_t> pops_{0};
};

}  // namespace spb::detail
