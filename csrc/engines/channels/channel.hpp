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

/// All of a channel that does not depend on what it carries.
class ChannelBase {
 public:
  /// The producer waits on `room`, and the consumer on `news`. Other channels may share them.
  ChannelBase(std::size_t capacity, WaitPolicy policy, Notifier& not_full,
              Notifier& not_empty) noexcept
      : capacity_(capacity),
        not_full_(&not_full),
        not_empty_(&not_empty),
        policy_(policy),
        notifies_(policy == WaitPolicy::block || !has_membarrier()) {}

  [[nodiscard]] WaitPolicy policy() const noexcept {
    return policy_.load(std::memory_order_acquire);
  }
  [[nodiscard]] bool bounded() const noexcept { return capacity_ != kUnbounded; }
  /// How many values have come out. For any thread.
  [[nodiscard]] std::uint64_t popped() const noexcept {
    return head_.load(std::memory_order_relaxed);
  }

  /// For any one thread at a time. Ringing costs a fence, so it is done only for `block`. Before
  /// either side may sleep, the other must see that it has to ring, or else have made visible what
  /// it stored without ringing. The barrier ensures one or the other.
  void set_policy(WaitPolicy policy) noexcept {
    if (policy == WaitPolicy::block) {
      if (!notifies_.exchange(true)) membarrier_all_threads();
      policy_.store(policy);
      return;
    }
    policy_.store(policy);
    not_full_->notify();
    not_empty_->notify();
    notifies_.store(!has_membarrier());
  }

  /// For the producer, after its last push.
  void close() noexcept {
    closed_.store(true, std::memory_order_release);
    not_empty_->notify();
  }
  /// For the producer.
  [[nodiscard]] bool has_space() noexcept {
    if (pushed_ - known_head_ < capacity_) [[likely]] {
      return true;
    }
    known_head_ = head_.load(std::memory_order_acquire);
    return pushed_ - known_head_ < capacity_;
  }
  /// For the consumer.
  [[nodiscard]] bool has_value() noexcept {
    if (taken_ != known_tail_) [[likely]] {
      return true;
    }
    known_tail_ = tail_.load(std::memory_order_acquire);
    return taken_ != known_tail_;
  }
  /// For the consumer: no value is left, and none will come.
  [[nodiscard]] bool ended() noexcept {
    return closed_.load(std::memory_order_acquire) && !has_value();
  }

 protected:
  void publish(std::atomic<std::uint64_t>& index, std::uint64_t count, Notifier& other) noexcept {
    index.store(count, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // the compiler's half of the barrier
    if (notifies_.load(std::memory_order_relaxed)) other.notify();
  }

  // Read by both sides, and hardly ever written.
  alignas(threading::kCacheLine) std::size_t capacity_;
  Notifier* not_full_;
  Notifier* not_empty_;
  std::atomic<WaitPolicy> policy_;
  std::atomic<bool> notifies_;
  std::atomic<bool> closed_{false};
  // Each index has a line to itself, and each side a private copy of both, so that a side reads a
  // shared line only when its copy says that it has to wait.
  alignas(threading::kCacheLine) std::atomic<std::uint64_t> tail_{0};
  alignas(threading::kCacheLine) std::atomic<std::uint64_t> head_{0};
  alignas(threading::kCacheLine) std::uint64_t pushed_ = 0;
  std::uint64_t known_head_ = 0;
  alignas(threading::kCacheLine) std::uint64_t taken_ = 0;
  std::uint64_t known_tail_ = 0;
};

/// A bounded channel goes round one block of cells. A growing one links a new block to each.
template <class T>
class Channel final : public ChannelBase {
 public:
  Channel(std::size_t capacity, WaitPolicy policy, Notifier& not_full, Notifier& not_empty)
      : ChannelBase(capacity, policy, not_full, not_empty),
        mask_((bounded() ? std::bit_ceil(capacity) : kBlockCells) - 1),
        front_(std::make_unique<Block>(mask_ + 1)),
        back_(front_.get()) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() {
    while (front_) front_ = std::move(front_->next);  // one by one, since the chain may be long
  }

  /// There must be room. A growing channel throws std::bad_alloc when memory runs out.
  void put(T value) {
    if (!bounded() && (pushed_ & mask_) == mask_) [[unlikely]] {
      back_->next = std::make_unique<Block>(mask_ + 1);
      std::exchange(back_, back_->next.get())->cells[mask_] = std::move(value);
    } else {
      back_->cells[pushed_ & mask_] = std::move(value);
    }
    publish(tail_, ++pushed_, *not_empty_);
  }

  /// There must be a value.
  T take() noexcept {
    T value = std::move(front_->cells[taken_ & mask_]);
    if (bounded()) [[likely]] {
      publish(head_, ++taken_, *not_full_);
    } else {
      head_.store(++taken_, std::memory_order_relaxed);
      if ((taken_ & mask_) == 0) front_ = std::move(front_->next);
    }
    return value;
  }

  /// Waits for room.
  void push(T value) {
    if (!has_space()) [[unlikely]] {
      not_full_->wait([this] { return has_space(); }, [this] { return policy(); });
    }
    put(std::move(value));
  }

  /// Waits for a value. Empty at the end.
  std::optional<T> pop() noexcept {
    if (!has_value()) [[unlikely]] {
      not_empty_->wait([this] { return has_value() || ended(); }, [this] { return policy(); });
      if (!has_value()) return std::nullopt;
    }
    return take();
  }

 private:
  static constexpr std::size_t kBlockCells = 1024;
  struct Block {
    explicit Block(std::size_t size) : cells(size) {}
    std::vector<T> cells;
    std::unique_ptr<Block> next;
  };

  alignas(threading::kCacheLine) std::size_t mask_;
  std::unique_ptr<Block> front_;  // the consumer's
  Block* back_;                   // the producer's
};

}  // namespace spb::ppis
