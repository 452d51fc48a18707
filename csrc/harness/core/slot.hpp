// The harness's side of a batch, and the pool that recycles batches.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "harness/core/futex.hpp"
#include "spbench/application.hpp"
#include "spbench/batch.hpp"
#include "spbench/detail/schedule.hpp"

namespace spb {

namespace detail {

/// How a batch is divided among the parts of a keyed operator.
struct Split {
  std::vector<std::uint32_t> parts;  // The parts that have items in the batch.
  // The items of each entry of `parts`. This vector may be the longer of the two.
  std::vector<std::vector<std::uint32_t>> items;
  std::atomic<std::size_t> pending{0};
  std::atomic<Nanos> time{0};  // The total time of all parts, when stages are timed.
};

}  // namespace detail

/// A batch with its stamps, which neither applications nor PPIs can reach.
class alignas(threading::kCacheLine) Slot final : public Batch {
 public:
  explicit Slot(std::unique_ptr<Payload> payload) : Batch(std::move(payload)) {}

  void open(std::uint64_t sequence, std::uint64_t first_item) noexcept {
    sequence_ = sequence;
    first_item_ = first_item;
    size_ = 0;
    operators_done = 0;
    warmup_items = 0;
    spans.clear();
  }
  void grow(std::size_t items) noexcept { size_ += items; }
  [[nodiscard]] bool measured() const noexcept { return size_ > warmup_items; }

  // This is the sequence number plus 1 while the batch is in flight, and otherwise 0.
  std::atomic<std::uint64_t> in_flight_id{0};
  std::size_t operators_done = 0;
  std::size_t warmup_items = 0;
  // A batch that was read on the fast path has no spans. Its one stamp is `fast_path_read`.
  std::vector<detail::Span> spans;
  detail::Nanos fast_path_read = 0;
  Slot* next_free = nullptr;
  std::vector<detail::Nanos> stage_times;  // The time of each stage so far, when stages are timed.
  std::unique_ptr<detail::Split> split;
  std::unique_ptr<Interface> adapter_state;  // A StreamAdapter may keep its own data here.
};

namespace detail {

/// One thread at a time may acquire slots, and one at a time may release them. The pool grows to
/// the largest number of batches in flight.
class SlotPool {
 public:
  explicit SlotPool(Application& application) : application_(&application) {}

  Slot& acquire() {
    Slot* slot = cached_.load(std::memory_order_acquire);
    if (slot == nullptr) [[unlikely]] {
      return acquire_spare();
    }
    cached_.store(nullptr, std::memory_order_relaxed);
    return *slot;
  }

  void release(Slot& slot) noexcept {
    if (cached_.load(std::memory_order_relaxed) == nullptr) [[likely]] {
      cached_.store(&slot, std::memory_order_release);
      return;
    }
    slot.next_free = returned_.load(std::memory_order_relaxed);
    while (!returned_.compare_exchange_weak(slot.next_free, &slot, std::memory_order_release,
                                            std::memory_order_relaxed)) {
    }
  }

 private:
  [[gnu::noinline]] Slot& acquire_spare() {
    if (spare_ == nullptr) spare_ = returned_.exchange(nullptr, std::memory_order_acquire);
    if (spare_ == nullptr) {
      return *all_.emplace_back(std::make_unique<Slot>(application_->make_payload()));
    }
    return *std::exchange(spare_, spare_->next_free);
  }

  Application* application_;
  std::vector<std::unique_ptr<Slot>> all_;
  Slot* spare_ = nullptr;
  alignas(threading::kCacheLine) std::atomic<Slot*> returned_{nullptr};
  // Only release() fills this and only acquire() empties it, so it needs no atomic exchange.
  std::atomic<Slot*> cached_{nullptr};
};

}  // namespace detail
}  // namespace spb
