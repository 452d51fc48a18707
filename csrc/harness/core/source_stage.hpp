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
#include "harness/core/sink_stage.hpp"
#include "harness/core/slot_pool.hpp"
#include "harness/timing/stage_times.hpp"
#include "spbench/stream.hpp"

namespace spb::detail {

/// What the source has handed out.
struct SourceTotals {
  std::uint64_t items = 0;
  std::uint64_t batches = 0;
  std::uint64_t measured_bytes = 0;
  std::uint64_t warmup_batches = 0;
  std::size_t largest_batch = 0;
  UsageSample first_measured_read{.time = kNever, .usage = {}};
  std::uint64_t in_flight_at_end = 0;  // The batches that were unfinished when the source ended.
};

class SourceStage {
 public:
  /// Throws InputError if the schedule can never deliver the items asked for.
  SourceStage(Application& application, const StreamConfig& config, SlotPool& pool,
              SinkStage& sink_stage, Context& context);

  BatchHandle next(const IdleCallback* on_idle) noexcept;

  /// Calls `use` with the batcher and the time, between two of the source's decisions.
  template <class Use>
  auto with_batcher(Use use) {
    const std::scoped_lock lock(batcher_lock_);
    batcher_.count_fast_path_items(fast_path_items_.load(std::memory_order_relaxed));
    return use(batcher_, context_->now());
  }

  /// Once this is true, totals() is final, and safe to read from any thread.
  [[nodiscard]] bool ended() const noexcept { return ended_.load(std::memory_order_acquire); }
  [[nodiscard]] const SourceTotals& totals() const noexcept { return totals_; }
  /// The items that the run will read, or kUnlimited if that is not known.
  [[nodiscard]] std::uint64_t planned_items() const noexcept { return planned_items_; }
  [[nodiscard]] bool loops() const noexcept { return loops_; }
  /// The source must be timed.
  [[nodiscard]] StageTimes times() const;

 private:
  template <bool Timed>
  bool fill_fast(Slot& slot);
  bool claim_due_item(Slot& slot);
  void fill(Slot& slot, const IdleCallback* on_idle);
  Step decide(OpenBatch& open_batch, Slot& slot);
  void read_step(Slot& slot, const Step& step);
  void read_timed(Slot& slot, std::size_t count, bool measured, std::uint64_t& bytes);
  void stamp_batch(Slot& slot, bool closed_by_read);
  void read(Slot& slot, std::size_t count, std::uint64_t& bytes);
  void read_past_end(Slot& slot, std::size_t left, const ReadResult& first, std::uint64_t& bytes);
  void check_memory(const Slot& slot, std::size_t left, const ReadResult& last);
  void end();

  Context* context_;
  const StreamConfig* config_;
  SlotPool* pool_;
  SinkStage* sink_stage_;
  std::unique_ptr<BatchSource> source_;
  std::unique_ptr<ByThread<StageTimes>> times_;
  Timeline* timeline_;
  bool loops_;
  std::uint64_t planned_items_;
  std::uint32_t sample_;
  bool may_migrate_;  // A pool of several threads may run the source on any of them.
  FastPathQuota quota_;
  // The quota is valid while Halt::wake() holds this. Every change of settings and every halt
  // increments that counter.
  std::uint32_t quota_wake_count_ = 0;
  std::uint64_t quota_end_ = 0;        // The quota ends before the batch with this sequence number.
  std::uint64_t timed_quota_end_ = 0;  // A timed source has this in place of `quota_end_`.
  bool exhausted_ = false;
  std::atomic<bool> ended_{false};
  std::uint64_t pass_start_ = 0;    // The first item of the present pass over the input.
  double check_memory_at_ = 128e6;  // Memory is checked once the batches in flight hold this much.

  // The source may move from thread to thread with each batch. All that the unpaced fast path
  // writes is therefore in the next 64 bytes.
  alignas(threading::kCacheLine) BiasedLock<FutexLock> call_lock_;
  SlotPool::AcquireCursor pool_cursor_;
  std::uint32_t batches_to_skip_ = 0;  // This many batches come before the next sampled one.
  std::atomic<std::uint64_t> fast_path_items_{0};
  SourceTotals totals_;

  // This is separate from `call_lock_`, which the source holds while it sleeps.
  BiasedLock<SpinLock> batcher_lock_;
  Batcher batcher_;
};

}  // namespace spb::detail
