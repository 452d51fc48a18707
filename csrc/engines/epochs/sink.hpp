// The last transform of every plan but that of serial windows.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "engines/windows/format_shares.hpp"
#include "spbench/query_stream.hpp"

namespace spb::ppis::epochs {

/// Emits results as they come.
class UnorderedSink final : public Transform {
 public:
  explicit UnorderedSink(QueryStream& stream) : stream_(&stream) {}

  void process(const Bundle& bundle, Call& call) override {
    const RowBuffer* const rows = bundle.rows.get();
    const RowHeaders headers = rows->headers();
    if (headers.size() == 0) return;
    if (call.cause && headers[0].item != RowHeader::kNoItem) {
      // These results are timed from their own records, whose batch may be retired after this call.
      const std::scoped_lock lock(emitting_);
      stream_->emit(*rows, call.cause);
      emit_held();
    } else if (stream_->formats_ahead()) {
      FormattedResults formatted;
      stream_->format({.buffers = {&rows, 1}}, false, formatted);
      const std::scoped_lock lock(emitting_);
      stream_->emit_formatted(formatted);
    } else {
      std::unique_lock holding(holding_);
      held_.push_back(bundle.rows);
      holding.unlock();
      // An evaluator that finds the sink busy leaves its rows in `held_`, and goes on to other
      // work.
      if (const std::unique_lock lock(emitting_, std::try_to_lock); lock) emit_held();
    }
  }

  Closing begin_closing(Time watermark) override {
    const std::scoped_lock lock(emitting_);
    emit_held();
    stream_->emitted_to(watermark);
    return {.watermark = watermark};
  }

 private:
  void emit_held() {
    for (std::unique_lock holding(holding_); !held_.empty(); holding.lock()) {
      const auto all = std::exchange(held_, {});
      holding.unlock();
      for (const auto& rows : all) stream_->emit(*rows, {});
    }
  }

  QueryStream* stream_;
  std::mutex holding_;
  std::mutex emitting_;
  std::vector<std::shared_ptr<RowBuffer>> held_;
};

/// Holds sorted bundles until their watermark, and merges them. If the results are many, tasks
/// merge and format a share each.
class OrderedSink final : public Transform {
 public:
  explicit OrderedSink(QueryStream& stream) : stream_(&stream) {}

  void start(std::size_t evaluators) override {
    timer_ = stream_->make_timer("Collector", true);
    shares_.resize(evaluators);
  }

  void process(const Bundle& bundle, Call& /*call*/) override {
    if (bundle.rows->headers().size() == 0) return;
    const std::scoped_lock lock(mutex_);
    held_.push_back(bundle.rows);
  }

  Closing begin_closing(Time watermark) override {
    std::unique_lock lock(mutex_);
    const auto closed = std::ranges::partition(
        held_, [&](const auto& rows) { return rows->headers()[0].at >= watermark; });
    closing_.assign(closed.begin(), closed.end());
    held_.erase(closed.begin(), closed.end());
    lock.unlock();
    buffers_.clear();
    for (const auto& rows : closing_) buffers_.push_back(rows.get());
    tasks_left_ = tasks_ = windows::count_shares(*stream_, buffers_, shares_.size());
    if (tasks_ == 0) {
      if (!closing_.empty()) stream_->emit(merged(), {});
      end_closing(watermark);
    }
    return {.watermark = watermark, .tasks = tasks_};
  }

  void close(std::size_t task, Time watermark, Call& /*call*/) override {
    stream_->format({.buffers = buffers_, .index = task, .count = tasks_}, false, shares_[task]);
    if (--tasks_left_ != 0) return;
    for (const FormattedResults& each : std::span(shares_).first(tasks_))
      stream_->emit_formatted(each);
    end_closing(watermark);
  }

 private:
  /// The buffers are merged in pairs until one is left.
  const RowBuffer& merged() {
    const TimedPart timed(timer_, closing_.front().get());
    for (std::size_t gap = 1; gap < closing_.size(); gap *= 2) {
      for (std::size_t place = 0; place + gap < closing_.size(); place += 2 * gap)
        closing_[place]->merge_rows_from(*closing_[place + gap]);
    }
    return *closing_.front();
  }
  void end_closing(Time watermark) {
    stream_->emitted_to(watermark);
    closing_.clear();
  }

  QueryStream* stream_;
  PartTimer* timer_ = nullptr;
  std::mutex mutex_;
  std::vector<std::shared_ptr<RowBuffer>> held_;
  std::vector<std::shared_ptr<RowBuffer>> closing_;
  std::vector<const RowBuffer*> buffers_;
  std::vector<FormattedResults> shares_;
  std::size_t tasks_ = 0;
  std::atomic<std::size_t> tasks_left_{0};
};

}  // namespace spb::ppis::epochs
