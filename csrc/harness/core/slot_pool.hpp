// Recycles batches from the sink to the source.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "harness/core/slot.hpp"

namespace spb::detail {

/// Finished slots return through a ring in which an empty cell is null, so the two ends share no
/// counter and need no atomic exchange. Each end keeps its own cursor, on a cache line that it
/// writes anyway. One thread at a time may acquire slots, and one at a time may release them.
///
/// The pool grows to the largest number of batches in flight, plus a reserve of at most a sixteenth
/// of that. The reserve keeps the source away from the cells that the sink is writing.
class SlotPool {
 public:
  struct AcquireCursor {
    std::uint16_t cell = 0;
    std::uint16_t known = 0;  // This many cells, from `cell` on, are known to be filled.
  };
  struct ReleaseCursor {
    std::uint16_t cell = 0;
  };

  /// Makes the first payload, so that this is done before the clock starts.
  explicit SlotPool(Application& application) : application_(&application), spare_(&make_slot()) {}

  [[gnu::always_inline]] Slot& acquire(AcquireCursor& cursor) {
    if (cursor.known == 0) {
      if (Slot* own = take_own()) return *own;
      if (cell(cursor.cell + reserve_).load(std::memory_order_acquire) == nullptr) [[unlikely]] {
        return acquire_spare();
      }
      cursor.known = static_cast<std::uint16_t>(reserve_ + 1);
    }
    if (reserve_ > kPrefetchDistance) prefetch_after(cursor.cell);
    --cursor.known;
    std::atomic<Slot*>& filled = cell(cursor.cell++);
    Slot* slot = filled.load(std::memory_order_relaxed);
    filled.store(nullptr, std::memory_order_relaxed);
    return *slot;
  }

  [[gnu::always_inline]] void release(Slot& slot, ReleaseCursor& cursor) noexcept {
    if (OwnSlot& own = own_[own_index()];
        own.reader.load(std::memory_order_relaxed) == __builtin_thread_pointer() &&
        own.slot.load(std::memory_order_relaxed) == nullptr) {
      own.slot.store(&slot, std::memory_order_release);
      return;
    }
    std::atomic<Slot*>& empty = cell(cursor.cell);
    if (overflows_.load(std::memory_order_relaxed) &&
        empty.load(std::memory_order_relaxed) != nullptr) [[unlikely]] {
      release_to_overflow(slot);
      return;
    }
    empty.store(&slot, std::memory_order_release);
    __builtin_prefetch(&cell(cursor.cell + kPrefetchDistance), 1);
    ++cursor.cell;
  }

  /// The most batches that have been in flight at once. Only the end that acquires may call this.
  [[nodiscard]] std::size_t size() const noexcept { return all_.size(); }

 private:
  static constexpr std::size_t kCells = 4096;
  static constexpr std::size_t kMaxReserve = 64;
  static constexpr std::size_t kPrefetchDistance = 24;
  static constexpr unsigned kOwnBits = 7;

  /// A thread that both finishes and reads batches gets back the slot that it finished last, which
  /// is still in its cache. Two threads may share one of these, at no other cost than speed.
  struct alignas(threading::kCacheLine) OwnSlot {
    std::atomic<void*> reader{nullptr};
    std::atomic<Slot*> slot{nullptr};
  };

  static std::size_t own_index() noexcept {
    const auto thread = std::bit_cast<std::uint64_t>(__builtin_thread_pointer());
    return (thread * 0x9E3779B97F4A7C15ULL) >> (64 - kOwnBits);
  }
  static Slot* take(OwnSlot& own) noexcept {
    Slot* slot = own.slot.load(std::memory_order_acquire);
    if (slot != nullptr) own.slot.store(nullptr, std::memory_order_relaxed);
    return slot;
  }
  [[gnu::always_inline]] Slot* take_own() noexcept {
    OwnSlot& own = own_[own_index()];
    if (own.reader.load(std::memory_order_relaxed) != __builtin_thread_pointer()) [[unlikely]] {
      own.reader.store(__builtin_thread_pointer(), std::memory_order_relaxed);
    }
    return take(own);
  }

  std::atomic<Slot*>& cell(std::size_t position) noexcept { return ring_[position % kCells]; }

  /// A slot was last read on the sink's core. Fetching it ahead of time, and then its payload,
  /// spares the source two cache misses for each batch.
  [[gnu::always_inline]] void prefetch_after(std::size_t position) noexcept {
    __builtin_prefetch(&cell(position + (2 * kPrefetchDistance)), 1);
    __builtin_prefetch(cell(position + kPrefetchDistance).load(std::memory_order_relaxed), 1);
    if (const Slot* soon = cell(position + (kPrefetchDistance / 2)).load(std::memory_order_acquire))
      __builtin_prefetch(&soon->payload<Payload>(), 1);
  }

  [[gnu::noinline]] Slot& acquire_spare() {
    if (spare_ == nullptr && overflows_.load(std::memory_order_relaxed))
      spare_ = overflow_.exchange(nullptr, std::memory_order_acquire);
    if (spare_ != nullptr) return *std::exchange(spare_, spare_->next_free);
    for (OwnSlot& own : own_) {
      if (Slot* slot = take(own)) return *slot;
    }
    return make_slot();
  }

  [[gnu::noinline]] void release_to_overflow(Slot& slot) noexcept {
    slot.next_free = overflow_.load(std::memory_order_relaxed);
    while (!overflow_.compare_exchange_weak(slot.next_free, &slot, std::memory_order_release,
                                            std::memory_order_relaxed)) {
    }
  }

  Slot& make_slot() {
    Slot& slot = *all_.emplace_back(std::make_unique<Slot>(application_->make_payload()));
    // A small pool may hold large payloads, and so has no reserve.
    reserve_ = all_.size() < 64 ? 0 : std::min(all_.size() / 16, kMaxReserve);
    if (all_.size() == kCells) overflows_.store(true, std::memory_order_relaxed);
    return slot;
  }

  // These members change only while the pool grows, so both ends keep them in their caches.
  Application* application_;
  std::vector<std::unique_ptr<Slot>> all_;
  std::size_t reserve_ = 0;
  std::atomic<bool> overflows_{false};  // The pool has as many slots as the ring has cells.
  Slot* spare_;
  // A slot that finds the ring full goes on this list.
  alignas(threading::kCacheLine) std::atomic<Slot*> overflow_{nullptr};
  alignas(threading::kCacheLine) std::array<std::atomic<Slot*>, kCells> ring_{};
  std::array<OwnSlot, std::size_t{1} << kOwnBits> own_;
};

}  // namespace spb::detail
