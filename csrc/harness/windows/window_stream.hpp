// The QueryStream of a Query. Its input is the stream of a chain with no operators.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "harness/core/chain_stream.hpp"
#include "harness/core/summary.hpp"
#include "harness/windows/guarded.hpp"
#include "harness/windows/query_times.hpp"
#include "harness/windows/triggers.hpp"
#include "spbench/query_stream.hpp"

namespace spb::detail {

class WindowStream final : public QueryStream {
 public:
  WindowStream(Query& query, const StreamConfig& config, Context& context);
  ~WindowStream() override;

  [[nodiscard]] ChainStream& input() noexcept override { return *input_; }
  [[nodiscard]] const Windows& windows() const noexcept override { return windows_; }
  [[nodiscard]] std::unique_ptr<RowBuffer> make_parcel(RowBuffer::Kind kind) const override {
    return query_->make_row_buffer(kind);
  }
  [[nodiscard]] WindowStage& make_stage(const StageSpec& spec) override;
  [[nodiscard]] PartTimer* make_timer(const std::string& part, bool serial) override {
    return times_ ? &times_->add_part(part, serial) : nullptr;
  }
  void prepare(Batch& batch, RowBuffer& records) noexcept override;
  [[nodiscard]] Time lead_of(Batch& batch) noexcept override;
  Admitted admit(Batch& batch, RowBuffer& records) noexcept override;
  void number(RowBuffer& records) noexcept override;
  std::span<const TimeScan::Advance> scan(Batch& batch) noexcept override;
  void prepare(const Batch& batch, const BatchSlice& slice, RowBuffer& records) noexcept override;
  void scan_ahead(Batch& batch, RowBuffer* records) noexcept override;
  [[nodiscard]] bool is_prepared(const Batch& batch) const noexcept override;
  [[nodiscard]] bool is_live() const noexcept override { return is_live_; }
  void note_watermark(Time watermark) noexcept override;
  [[nodiscard]] bool combines() const override { return query_->combines(); }
  [[nodiscard]] std::span<const PipelineStep> pipeline() const noexcept override {
    return pipeline_;
  }
  [[nodiscard]] bool writes_in_order() const noexcept override { return query_->writes_in_order(); }
  void emit(const RowBuffer& results, BatchHandle cause) noexcept override;
  [[nodiscard]] bool formats_ahead() const noexcept override {
    return !windows_.by_count && sink_->formats_ahead();
  }
  void format(const SortedShare& share, bool serial, FormattedResults& out) noexcept override;
  void emit_formatted(const FormattedResults& results) noexcept override;
  void emitted_to(Time watermark) noexcept override;
  void retire(BatchHandle batch) noexcept override;
  void end() noexcept override;

  /// Returns the stamp of the record that took the watermark to that time, if one has.
  [[nodiscard]] std::optional<Stamp> trigger_of(Time window_end);
  /// Bounds the memory of a stream whose engine never says which windows it has emitted.
  void forget_old_triggers();
  [[nodiscard]] std::uint64_t late_records() const noexcept { return late_records_; }

  /// Adds the query's figures to the summary of its input, whose latencies become those of the
  /// results. Throws WrongOutput unless the engine has ended the stream.
  void complete(Summary& summary);

 private:
  static constexpr std::size_t kMostTriggers = 1'000'000;

  class InputChain;

  void prepare_whole(Slot& slot, RowBuffer& records);
  void count_admitted(Slot& slot);
  bool advance(const Slot& slot, std::span<const TimeScan::Advance> advances);
  bool settle_scan(Slot& slot);
  std::span<const TimeScan::Advance> joint_of(std::span<const TimeScan::Advance> advances);
  void clear_runs() noexcept;
  void add_run(const Stamp* stamp, std::uint64_t count = 1, Time window_end = kEndOfTime);
  void add_window(Time end, std::uint64_t count);
  Nanos record_runs();
  void find_time_triggers(const RowBuffer& results);
  void find_count_triggers(const RowBuffer& results, BatchHandle cause);

  Query* query_;
  Context* context_;
  Windows windows_;
  bool is_live_;  // The query is served, and so its results are not timed.
  std::unique_ptr<ResultSink> sink_;
  std::unique_ptr<InputChain> input_chain_;
  std::unique_ptr<ChainStream> input_;
  std::unique_ptr<QueryTimes> times_;  // This is null unless stages are timed.
  std::vector<std::unique_ptr<GuardedStage>> stages_;
  std::vector<std::unique_ptr<GuardedTransform>> transforms_;
  std::vector<PipelineStep> pipeline_;

  // The thread that admits batches writes these members.
  alignas(threading::kCacheLine) std::atomic<Time> latest_{kStartOfTime};
  std::array<std::atomic<Time>, 2> known_by_input_{kStartOfTime, kStartOfTime};
  alignas(threading::kCacheLine) Time next_end_ = kStartOfTime;
  std::uint64_t admitted_ = 0;
  std::vector<Time> latest_by_input_;
  std::vector<TimeScan::Advance> joint_advances_;
  std::uint64_t late_records_ = 0;

  // The thread that emits results writes these members.
  alignas(threading::kCacheLine) std::vector<ResultRun> runs_;
  std::vector<Time>
      run_ends_;  // When stages are timed, this has the end of each run's first window.
  std::vector<ResultRun> delays_;  // These runs count from the watermarks that closed the results.
  std::unique_ptr<Histogram> output_delay_ = std::make_unique<Histogram>();
  std::uint64_t results_ = 0;
  bool ended_ = false;

  alignas(threading::kCacheLine) SpinLock lock_;
  Triggers triggers_;
  Triggers watermarks_;
  Time forgotten_to_ = kStartOfTime;
};

}  // namespace spb::detail
