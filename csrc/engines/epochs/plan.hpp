// The transforms that the engine runs. They are a pipeline's own, or are built from a query's
// kernels. The last is always a sink.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engines/epochs/sink.hpp"
#include "spbench/query_stream.hpp"
#include "spbench/window_transforms.hpp"

namespace spb::ppis::epochs {

/// Merges panes, and sorts each task's results, so that the sink has only to merge those.
class SortedMerge final : public Transform {
 public:
  SortedMerge(QueryStream& stream, const WindowKernels& kernels)
      : stream_(&stream), merge_(kernels, false) {}

  void start(std::size_t evaluators) override {
    merge_.start(evaluators);
    for (std::size_t i = 0; i < evaluators; ++i)
      timers_.push_back(stream_->make_timer("Sort", false));
  }
  void process(const Bundle& bundle, Call& call) override { merge_.process(bundle, call); }
  Closing begin_closing(Time watermark) override { return merge_.begin_closing(watermark); }
  Closing begin_step(Time watermark, std::size_t most_results) override {
    return merge_.begin_step(watermark, most_results);
  }
  void close(std::size_t task, Time watermark, Call& call) override {
    merge_.close(task, watermark, call);
    for (const Bundle& results : call.out) {
      const TimedPart timed(timers_[task], results.rows.get());
      results.rows->sort();
    }
  }

 private:
  QueryStream* stream_;
  MergeTransform merge_;
  std::vector<PartTimer*> timers_;
};

/// Count windows, and functions that cannot be combined, depend on the order of their records. This
/// transform therefore gets its bundles one at a time and in order. It is also the sink.
class SerialWindows final : public Transform {
 public:
  SerialWindows(QueryStream& stream, bool ordered)
      : stream_(&stream),
        stage_(&stream.make_stage({.name = "Window",
                                   .grid = Grid(stream.windows()),
                                   .numbers = true,
                                   .serial = true,
                                   .sorted = ordered})),
        timer_(ordered ? stream.make_timer("Collector", true) : nullptr),
        results_(stream.make_row_buffer(RowBuffer::Kind::results)),
        ordered_(ordered) {}

  void process(const Bundle& bundle, Call& call) override {
    stage_->fold(*bundle.rows, nullptr, *results_);
    emit(call.cause);
  }
  Closing begin_closing(Time watermark) override { return begin_step(watermark, SIZE_MAX); }
  Closing begin_step(Time watermark, std::size_t most_results) override {
    const bool flushes = watermark == kEndOfTime;
    if (flushes) stage_->flush_to(kStartOfTime, *results_);
    for (Time step = kStartOfTime; step != watermark; emit({})) {
      step = stage_->open_windows().step_towards(watermark, stream_->windows().slide, most_results);
      flushes ? stage_->flush_to(step, *results_) : stage_->close(step, *results_);
    }
    stream_->emitted_to(watermark);
    return {.watermark = watermark};
  }

 private:
  void emit(BatchHandle cause) {
    if (ordered_) {
      const TimedPart timed(timer_, results_.get());
      results_->sort();
    }
    stream_->emit(*results_, cause);
    results_->clear(~std::size_t{0});
  }

  QueryStream* stream_;
  WindowStage* stage_;
  PartTimer* timer_;
  std::unique_ptr<RowBuffer> results_;
  bool ordered_;
};

class Plan {
 public:
  Plan(QueryStream& stream, std::size_t evaluators)
      : steps(stream.pipeline().begin(), stream.pipeline().end()) {
    if (steps.empty()) {
      add_query(stream);
    } else if (stream.writes_in_order() && stream.input().settings().params.flag("ordered")) {
      add("Sink", std::make_unique<OrderedSink>(stream));
    } else {
      add("Sink", std::make_unique<UnorderedSink>(stream));
    }
    inputs = static_cast<std::size_t>(std::ranges::count(steps, nullptr, &PipelineStep::transform));
    for (const PipelineStep& step : std::span(steps).subspan(inputs))
      step.transform->start(evaluators);
  }

  std::vector<PipelineStep> steps;
  std::size_t inputs = 0;
  std::optional<std::size_t> serial;

 private:
  void add(const std::string& name, std::unique_ptr<Transform> transform) {
    steps.push_back({.name = name, .transform = transform.get(), .from = {steps.size() - 1}});
    owned_.push_back(std::move(transform));
  }

  void add_query(QueryStream& stream) {
    const bool ordered = stream.input().settings().params.flag("ordered");
    steps.push_back({.name = "Input", .from = {}});
    if (stream.windows().by_count || !stream.combines()) {
      serial = steps.size();
      add("Window", std::make_unique<SerialWindows>(stream, ordered));
      return;
    }
    const WindowKernels kernels{
        .windows = stream.windows(),
        .make_stage = [&](const StageSpec& spec) -> WindowStage& {
          return stream.make_stage(spec);
        },
        .make_results = [&] { return stream.make_row_buffer(RowBuffer::Kind::results); },
        .sorted = ordered};
    add("Window", std::make_unique<PaneTransform>(kernels));
    if (ordered) {
      add("Merge", std::make_unique<SortedMerge>(stream, kernels));
      add("Sink", std::make_unique<OrderedSink>(stream));
    } else {
      add("Merge", std::make_unique<MergeTransform>(kernels, false));
      add("Sink", std::make_unique<UnorderedSink>(stream));
    }
  }

  std::vector<std::unique_ptr<Transform>> owned_;
};

}  // namespace spb::ppis::epochs
