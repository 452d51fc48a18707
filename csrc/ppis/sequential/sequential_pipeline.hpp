// A pipeline of transforms on one thread, with a watermark after each batch. This code is the
// reference for the epoch engine, and so shares nothing with that engine.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "spbench/query_stream.hpp"

namespace spb::ppis::windows {

class SequentialPipeline {
 public:
  explicit SequentialPipeline(QueryStream& stream)
      : stream_(&stream),
        steps_(stream.pipeline()),
        outputs_(steps_.size()),
        taken_(steps_.size(), kStartOfTime),
        passed_(taken_),
        partial_(steps_.size()),
        most_results_(results_at_once(stream.input().settings().params)) {
    for (const PipelineStep& step : steps_) {
      if (step.transform != nullptr) {
        step.transform->start(1);
      } else {
        latest_.push_back(kStartOfTime);
        records_.push_back(stream.make_row_buffer(RowBuffer::Kind::records));
      }
    }
  }

  void run() {
    while (const BatchHandle batch = stream_->input().next()) {
      const std::span<const TimeScan::Advance> advances = stream_->scan(*batch);
      for (std::uint32_t input = 0; input < latest_.size(); ++input) {
        records_[input]->clear(~std::size_t{0});
        stream_->prepare(*batch, {.input = input, .latest = latest_[input]}, *records_[input]);
        outputs_[input].push_back({.rows = records_[input], .present = {}});
      }
      for (const TimeScan::Advance& advance : advances) latest_[advance.input] = advance.time;
      flow(batch);
      stream_->retire(batch);
    }
    std::ranges::fill(latest_, kEndOfTime);
    flow({});
    stream_->end();
  }

 private:
  void flow(BatchHandle cause) {
    for (bool unfinished = true; unfinished;) {
      flow_once(cause);
      unfinished = std::ranges::count(partial_, true) != 0;
    }
  }

  void flow_once(BatchHandle cause) {
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      if (step >= latest_.size()) {
        apply(step);
      } else if (latest_[step] != kStartOfTime) {
        passed_[step] = watermark_of(latest_[step], stream_->windows().lateness);
      }
    }
    for (const Bundle& results : outputs_.back()) stream_->emit(*results.rows, cause);
    stream_->emitted_to(passed_.back());
    for (std::vector<Bundle>& each : outputs_) each.clear();
  }

  void apply(std::size_t step) {
    Transform& transform = *steps_[step].transform;
    Call call;
    Time watermark = kEndOfTime;
    for (const std::size_t from : steps_[step].from) {
      for (const Bundle& bundle : outputs_[from]) transform.process(bundle, call);
      watermark = std::min(watermark, passed_[from]);
      ++call.input;
    }
    if (std::exchange(taken_[step], watermark) != watermark || partial_[step]) {
      const Transform::Closing closing = transform.begin_step(watermark, most_results_);
      partial_[step] = closing.partial;
      for (std::size_t task = 0; task < closing.tasks; ++task)
        transform.close(task, watermark, call);
      passed_[step] = std::max(passed_[step], closing.watermark);
    }
    outputs_[step] = std::move(call.out);
  }

  QueryStream* stream_;
  std::span<const PipelineStep> steps_;
  // `outputs_`, `taken_`, `passed_` and `partial_` have an entry for each step.
  std::vector<std::vector<Bundle>> outputs_;
  std::vector<Time> taken_;
  std::vector<Time> passed_;
  std::vector<bool> partial_;
  std::size_t most_results_;
  std::vector<Time> latest_;  // `latest_` and `records_` have an entry for each input.
  std::vector<std::shared_ptr<RowBuffer>> records_;
};

}  // namespace spb::ppis::windows
