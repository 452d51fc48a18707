// The source's end of a stream: waits for arrivals, reads them and stamps them.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "harness/core/batcher.hpp"
#include "harness/core/config.hpp"
#include "harness/core/context.hpp"
#include "harness/core/locks.hpp"
#include "harness/core/outlet.hpp"
#include "harness/core/slot.hpp"
#include "harness/core/stage_times.hpp"
#include "spbench/stream.hpp"

namespace spb::detail {

/// What the source has handed out.
struct Issued {
  std::uint64_t items = 0;
  std::uint64_t batches = 0;
  std::uint64_t warmup_batches = 0;
  std::uint64_t measured_bytes = 0;
  std::size_t largest_batch = 0;
  Moment first_measured_read{.time = kNever, .spent = {}};
  std::uint64_t in_flight_at_end = 0;  // unfinished batches when the source ended
};

class Inlet {
 public:
  /// Throws InputError if the schedule can never deliver the items asked for.
  Inlet(Application& application, const StreamConfig& config, SlotPool& pool, Outlet& outlet,
        Context& context);

  BatchHandle next(const Meanwhile* meanwhile) noexcept;

  /// Calls `use` with the batcher and the time, between two of the source's decisions.
  template <class Use>
  auto with_batcher(Use use) {
    const std::scoped_lock lock(batcher_lock_);
    batcher_.settle(leased_items_.load(std::memory_order_relaxed));
    return use(batcher_, context_->now());
  }

  /// Once true, issued() is final, and safe to read from any thread.
  [[nodiscard]] bool ended() const noexcept { return ended_.load(std::memory_order_acquire); }
  [[nodiscard]] const Issued& issued() const noexcept { return issued_; }
  /// The items that the run will read, or kUnlimited if that is not known.
  [[nodiscard]] std::uint64_t planned_items() const noexcept { return planned_items_; }
  [[nodiscard]] bool loops() const noexcept { return loops_; }
  [[nodiscard]] const StageTimes* times() const noexcept { return times_.get(); }

 private:
  bool fill_plainly(Slot& slot);
  void fill(Slot& slot, const Meanwhile* meanwhile);
  Step decide(Filling& filling, Slot& slot);
  Nanos read_step(Slot& slot, const Step& step);
  void read(Slot& slot, std::size_t count, std::uint64_t& bytes);
  void read_past_end(Slot& slot, std::size_t left, const ReadResult& first, std::uint64_t& bytes);
  void end();

  Context* context_;
  SlotPool* pool_;
  Outlet* outlet_;
  std::unique_ptr<BatchSource> source_;
  std::unique_ptr<StageTimes> times_;
  bool loops_;
  std::uint64_t planned_items_;
  bool has_warmup_;
  bool may_be_empty_;

  TurnLock turn_;
  Lease lease_;
  std::uint32_t lease_seen_ = 0;  // the wake word, which every change and every halt moves
  std::atomic<std::uint64_t> leased_items_{0};
  bool exhausted_ = false;
  std::atomic<bool> ended_{false};
  Issued issued_;
  std::uint64_t pass_start_ = 0;  // the first item of this pass over the input

  // Apart from the turn, which the source holds while it sleeps.
  SpinLock batcher_lock_;
  Batcher batcher_;
};

}  // namespace spb::detail
