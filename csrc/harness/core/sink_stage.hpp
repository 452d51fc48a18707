// The sink's end of a stream: checks each batch, writes it and records it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "harness/core/config.hpp"
#include "harness/core/context.hpp"
#include "harness/core/locks.hpp"
#include "harness/core/recorder.hpp"
#include "harness/core/slot_pool.hpp"
#include "harness/timing/batch_paths.hpp"
#include "harness/timing/stage_times.hpp"
#include "harness/timing/timeline.hpp"

namespace spb::detail {

/// A time, and the resources that had been used by then.
struct UsageSample {
  Nanos time = 0;
  ResourceUsage usage;
};

class SinkStage {
 public:
  SinkStage(Chain& chain, std::size_t operators, const StreamConfig& config, SlotPool& pool,
            Context& context);

  void finish(BatchHandle batch) noexcept {
    // If the sink last ran on another core, this lets its cache misses overlap.
    if (may_migrate_) {
      __builtin_prefetch(sink_.get(), 1);
      __builtin_prefetch(&recorder_lock_, 1);
      recorder_.prefetch();
    }
    // An ordered stream needs no lock. Only the batch with the next sequence number may be
    // finished, so any other caller is in error.
    ordered_ ? finish_exclusively(batch) : finish_with_lock(batch);
  }

  /// Tells the sink that the source has made this many batches, and may make no more. Reading CPU
  /// time is a system call, so the sink does it only after a batch that can be the last.
  void expect(std::uint64_t batches);
  /// Returns the resources that had been used when the last batch left the sink.
  [[nodiscard]] const ResourceUsage& usage_at_end() const noexcept { return usage_at_end_; }

  /// Tells the sink that the source has left the warm-up, after this many batches that lay wholly
  /// within it.
  void expect_warmup(std::uint64_t batches);
  /// Returns when the last warm-up batch was finished, if that was after the call of
  /// expect_warmup().
  [[nodiscard]] const std::optional<UsageSample>& warmup_drained() const noexcept {
    return warmup_drained_;
  }

  /// Stops the clock of a StreamAdapter's input, after the adapter's last result has been written.
  void end_results();

  /// Calls `use` with the recorder and the time, while nothing is being recorded.
  template <class Use>
  auto with_recorder(Use use) {
    const std::scoped_lock lock(recorder_lock_);
    return use(recorder_, context_->now());
  }

  [[nodiscard]] bool ordered() const noexcept { return ordered_; }
  /// Returns the number of results past the warm-up, for a chain that may drop or expand items.
  [[nodiscard]] std::optional<std::uint64_t> results() const noexcept {
    return counts_results_ ? std::optional(results_) : std::nullopt;
  }
  [[nodiscard]] std::uint64_t close() { return sink_->close(); }
  /// The sink must be timed.
  [[nodiscard]] StageTimes times() const;
  /// Returns the stream's timeline, which is null unless stages are timed.
  [[nodiscard]] Timeline* timeline() noexcept { return timeline_.get(); }
  [[nodiscard]] BatchPaths& paths() noexcept { return paths_; }

 private:
  void finish_with_lock(BatchHandle batch) noexcept;
  void finish_exclusively(BatchHandle batch) noexcept;
  Nanos write(Slot& slot);
  Nanos record_any(const Slot& slot);
  std::span<const ResultRun> find_results(const Slot& slot);
  void write_timed(Slot& slot);
  [[noreturn]] void throw_misuse(BatchHandle batch) const;

  // The sink may move from thread to thread with each batch. These members, which it only reads,
  // are therefore on other cache lines than those that it writes.
  Context* context_;
  const StreamConfig* config_;
  SlotPool* pool_;
  std::unique_ptr<BatchSink> sink_;
  std::unique_ptr<ByThread<StageTimes>> times_;
  std::unique_ptr<Timeline> timeline_;
  std::size_t operators_;
  bool ordered_;
  bool counts_results_;  // The chain may drop or expand items.
  bool may_migrate_;     // A pool of several threads may run the sink on any of them.
  std::uint64_t expected_ = kUnlimited;
  ResourceUsage usage_at_end_;
  std::uint64_t warmup_finished_ = 0;
  std::uint64_t warmup_expected_ = kUnlimited;
  std::optional<UsageSample> warmup_drained_;

  alignas(threading::kCacheLine) BiasedLock<FutexLock> call_lock_;
  ReorderWait reorder_wait_;
  // This is separate from `call_lock_`, so that a live reading never waits for a slow sink. It
  // guards the recorder, and the members above from `expected_` on.
  alignas(threading::kCacheLine) BiasedLock<SpinLock> recorder_lock_;
  std::atomic<std::uint64_t> written_{0};
  SlotPool::ReleaseCursor pool_cursor_;
  // No clock was read when the count of finished batches reached this.
  std::uint64_t last_untimed_ = kUnlimited;
  std::uint64_t results_ = 0;
  Recorder recorder_;
  std::vector<ResultRun> runs_;  // These are the results of the batch that was written last.
  alignas(threading::kCacheLine) BatchPaths paths_;
};

}  // namespace spb::detail
