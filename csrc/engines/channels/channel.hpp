// A lock-free queue from one thread to one other, whose way of waiting can change while it runs.
// It follows Torquati and others, "Power-aware pipelining with automatic concurrency control".
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engines/channels/notifier.hpp"

namespace spb::ppis {

/// The capacity of a channel that is never full.
inline constexpr std::size_t kUnbounded = std::numeric_limits<std::size_t>::max();

/// The part of a channel that does not depend on the type of its values.
class ChannelBase {
 public:
  /// The producer waits on `not_full`, and the consumer on `not_empty`. Other channels may share
  /// these notifiers.
  ChannelBase(std::size_t capacity, WaitPolicy policy, Notifier& not_full,
              Notifier& not_empty) noexcept
      : capacity_(capacity),
        not_full_(&not_full),
        not_empty_(&not_empty),
        policy_(policy),
        notifies_(policy == WaitPolicy::block || !threading::has_membarrier()) {}

  [[nodiscard]] WaitPolicy policy() const noexcept {
    return policy_.load(std::memory_order_acquire);
  }
  [[nodiscard]] bool bounded() const noexcept { return capacity_ != kUnbounded; }
  /// Returns how many values have been taken out. Any thread may call this.
  [[nodiscard]] std::uint64_t popped() const noexcept {
    return head_.load(std::memory_order_relaxed);
  }

  /// Changes how both sides wait. Any thread may call this, but only one at a time.
  ///
  /// Notifying costs a fence, so a channel notifies only under `block`. Before one side may sleep,
  /// the other side must either see that it has to notify, or have made visible what it stored
  /// without notifying. The membarrier ensures one or the other.
  void set_policy(WaitPolicy policy) noexcept {
    if (policy == WaitPolicy::block) {
      if (!notifies_.exchange(true)) threading::membarrier_all_threads();
      policy_.store(policy);
      return;
    }
    policy_.store(policy);
    not_full_->notify();
    not_empty_->notify();
    notifies_.store(!threading::has_membarrier());
  }

  /// The producer calls this after its last push.
  void close() noexcept {
    closed_.store(true, std::memory_order_release);
    not_empty_->notify();
  }
  /// Only the producer may call this.
  [[nodiscard]] bool has_space() noexcept {
    if (pushed_ - known_head_ < capacity_) [[likely]] {
      return true;
    }
    known_head_ = head_.load(std::memory_order_acquire);
    return pushed_ - known_head_ < capacity_;
  }
  /// Only the consumer may call this.
  [[nodiscard]] bool has_value() noexcept {
    if (taken_ != known_tail_) [[likely]] {
      return true;
    }
    known_tail_ = tail_.load(std::memory_order_acquire);
    return taken_ != known_tail_;
  }
  /// Returns whether no value is left and none will come. Only the consumer may call this.
  [[nodiscard]] bool ended() noexcept {
    return closed_.load(std::memory_order_acquire) && !has_value();
  }

 protected:
  /// Each look at the other side's index takes that cache line away from it, which then stalls its
  /// stores. A side of a long channel that does not sleep therefore looks at most once in
  /// two microseconds, so that many values pass for each look. Call this before looking.
  void space_out_looks(std::int64_t& last_look_ns) const noexcept {
    if (capacity_ < kLongCapacity || policy() == WaitPolicy::block) return;
    const std::int64_t earliest = last_look_ns + kLookGapNs;
    while ((last_look_ns = steady_ns()) < earliest) threading::cpu_relax();
  }

  void publish(std::atomic<std::uint64_t>& index, std::uint64_t count, Notifier& other) noexcept {
    index.store(count, std::memory_order_release);
    // This is the compiler's half of the membarrier.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (notifies_.load(std::memory_order_relaxed)) other.notify();
  }

  static constexpr std::size_t kLongCapacity = 256;
  static constexpr std::int64_t kLookGapNs = 2000;

  // Both sides read these members, and they are hardly ever written.
  alignas(threading::kCacheLine) std::size_t capacity_;
  Notifier* not_full_;
  Notifier* not_empty_;
  std::atomic<WaitPolicy> policy_;
  std::atomic<bool> notifies_;
  std::atomic<bool> closed_{false};
  // Each index has a cache line to itself, and each side has a private copy of both indices. A side
  // therefore reads a shared line only when its copy says that it has to wait.
  alignas(threading::kCacheLine) std::atomic<std::uint64_t> tail_{0};
  alignas(threading::kCacheLine) std::atomic<std::uint64_t> head_{0};
  alignas(threading::kCacheLine) std::uint64_t pushed_ = 0;
  std::uint64_t known_head_ = 0;
  std::int64_t head_looked_at_ns_ = 0;
  alignas(threading::kCacheLine) std::uint64_t taken_ = 0;
  std::uint64_t known_tail_ = 0;
  std::int64_t tail_looked_at_ns_ = 0;
};

/// A short channel is a ring buffer in one block of cells. A long or unbounded one links a new
/// block whenever the last is full, so it takes memory only for the values that it holds.
template <class T>
class Channel final : public ChannelBase {
 public:
  Channel(std::size_t capacity, WaitPolicy policy, Notifier& not_full, Notifier& not_empty)
      : ChannelBase(capacity, policy, not_full, not_empty),
        mask_((is_ring() ? std::bit_ceil(capacity) : kBlockCells) - 1),
        front_(std::make_unique<Block>(mask_ + 1)),
        back_(front_.get()) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() {
    // Recursive destruction of a long list would overflow the stack.
    while (front_) front_ = std::move(front_->next);
  }

  /// Adds a value without waiting, so the channel must have space. A channel of linked blocks
  /// throws std::bad_alloc when memory runs out.
  [[gnu::always_inline]] void put(T value) {
    if (!is_ring() && (pushed_ & mask_) == mask_) [[unlikely]] {
      fill_block(std::move(value));
    } else {
      back_->cells[pushed_ & mask_] = std::move(value);
      // The consumer last read the cells ahead, and a store to one of them would stall later
      // stores.
      if (capacity_ - (pushed_ - known_head_) > kPrefetchCells)
        __builtin_prefetch(later_cell(*back_, pushed_), 1);
    }
    publish(tail_, ++pushed_, *not_empty_);
  }

  /// Removes a value without waiting, so the channel must have one.
  [[gnu::always_inline]] T take() noexcept {
    T value = std::move(front_->cells[taken_ & mask_]);
    if (known_tail_ - taken_ > kPrefetchCells) __builtin_prefetch(later_cell(*front_, taken_));
    if (bounded()) [[likely]] {
      publish(head_, ++taken_, *not_full_);
    } else {
      head_.store(++taken_, std::memory_order_relaxed);
    }
    if (!is_ring() && (taken_ & mask_) == 0) [[unlikely]] {
      drop_block();
    }
    return value;
  }

  /// Returns a value that is `distance` places behind the next one, or null if none is known to be
  /// there. Only the consumer may call this.
  [[nodiscard]] const T* peek(std::size_t distance) const noexcept {
    const bool known = is_ring() && known_tail_ - taken_ > distance;
    return known ? &front_->cells[(taken_ + distance) & mask_] : nullptr;
  }

  /// Waits for space, and adds the value.
  [[gnu::always_inline]] void push(T value) {
    if (pushed_ - known_head_ >= capacity_) [[unlikely]] {
      wait_for_space();
    }
    put(std::move(value));
  }

  /// Waits for a value, and removes it. Returns nothing once the channel has ended.
  [[gnu::always_inline]] std::optional<T> pop() noexcept {
    if (taken_ == known_tail_ && !wait_for_value()) [[unlikely]] {
      return std::nullopt;
    }
    return take();
  }

 private:
  static constexpr std::size_t kPrefetchCells = 32;
  static constexpr std::size_t kBlockCells = 1024;
  static constexpr std::size_t kLongestRing = 16384;
  struct Block {
    explicit Block(std::size_t size) : cells(size) {}
    std::vector<T> cells;
    std::unique_ptr<Block> next;
  };

  [[nodiscard]] bool is_ring() const noexcept { return capacity_ <= kLongestRing; }
  [[nodiscard]] const void* later_cell(const Block& block, std::uint64_t position) const noexcept {
    return static_cast<const void*>(&block.cells[(position + kPrefetchCells) & mask_]);
  }
  [[gnu::noinline]] void wait_for_space() noexcept {
    space_out_looks(head_looked_at_ns_);
    if (!has_space()) not_full_->wait([this] { return has_space(); }, [this] { return policy(); });
  }
  [[gnu::noinline]] bool wait_for_value() noexcept {
    space_out_looks(tail_looked_at_ns_);
    if (has_value()) return true;
    not_empty_->wait([this] { return has_value() || ended(); }, [this] { return policy(); });
    return has_value();
  }
  [[gnu::noinline]] void fill_block(T last) {
    back_->next = std::make_unique<Block>(mask_ + 1);
    std::exchange(back_, back_->next.get())->cells[mask_] = std::move(last);
  }
  [[gnu::noinline]] void drop_block() noexcept { front_ = std::move(front_->next); }

  alignas(threading::kCacheLine) std::size_t mask_;
  std::unique_ptr<Block> front_;  // The consumer reads from this block.
  Block* back_;                   // The producer writes to this block.
};

}  // namespace spb::ppis
