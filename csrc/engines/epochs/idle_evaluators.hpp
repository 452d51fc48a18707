// The evaluators that have no work. Each waits on a word of its own, so one can be woken alone.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "engines/channels/notifier.hpp"
#include "harness/core/futex.hpp"

namespace spb::ppis::epochs {

/// The engine's lock guards all but any().
class IdleEvaluators {
 public:
  class alignas(threading::kCacheLine) Waiter {
   public:
    /// Call this without the lock, once for each add(). A short spin comes first, because another
    /// evaluator's read usually ends sooner than this one could sleep and wake.
    void wait(bool spins) noexcept {
      for (const std::int64_t until = steady_ns() + kSpinNs;
           spins && wakes_.load() == seen_ && steady_ns() < until;)
        threading::cpu_relax();
      while (wakes_.load() == seen_) wakes_.sleep_while(seen_);
      seen_ = wakes_.load();
    }
    /// Call this without the lock, once for each take() that gave this waiter.
    void wake() noexcept { wakes_.increment(); }

   private:
    static constexpr std::int64_t kSpinNs = 50'000;
    threading::FutexCounter wakes_;
    std::uint32_t seen_ = 0;
  };

  explicit IdleEvaluators(std::size_t evaluators) : all_(evaluators) { idle_.reserve(evaluators); }

  [[nodiscard]] bool any() const noexcept { return any_.load(); }
  Waiter& add(std::size_t evaluator) {
    any_.store(true);
    return *idle_.emplace_back(&all_[evaluator]);
  }
  /// Removes the evaluator that was added last, which may still be spinning. Returns null if there
  /// is none.
  Waiter* take() noexcept {
    if (idle_.empty()) return nullptr;
    Waiter* last = idle_.back();
    idle_.pop_back();
    if (idle_.empty()) any_.store(false);
    return last;
  }

 private:
  std::vector<Waiter> all_;
  std::vector<Waiter*> idle_;
  alignas(threading::kCacheLine) std::atomic<bool> any_{false};
};

}  // namespace spb::ppis::epochs
