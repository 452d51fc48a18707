// A query's stages and transforms as an engine gets them. They keep any error for the harness, and
// are timed if `times` is not null.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "harness/core/context.hpp"
#include "harness/windows/query_times.hpp"

namespace spb::detail {

/// Calls `work` unless the run has failed. An exception fails the run, with `place` in the message.
void guarded(Context& context, std::string_view place, auto work) noexcept {
  if (context.halt.raised()) [[unlikely]] {
    return;
  }
  try {
    work();
  } catch (...) {
    context.halt.raise_current(place);
  }
}

class GuardedStage final : public WindowStage {
 public:
  GuardedStage(const Query& query, const StageSpec& spec, Context& context, QueryTimes* times)
      : context_(&context),
        times_(times),
        stage_(query.make_stage(spec)),
        replica_(times != nullptr ? &times->add_stage(spec) : nullptr) {}

  void fold(const RowBuffer& in, const RowIndices* indices, RowBuffer& out) override {
    const auto work = [&] { stage_->fold(in, indices, out); };
    const auto rows = [&] { return indices != nullptr ? indices->size() : in.headers().size(); };
    guarded(*context_, "the window function",
            [&] { replica_ == nullptr ? work() : times_->fold(*replica_, in, rows(), out, work); });
  }
  [[nodiscard]] bool folds_together() const noexcept override { return stage_->folds_together(); }
  void fold_together(std::span<const ChosenRows> parts, RowBuffer& out) override {
    const auto work = [&] { stage_->fold_together(parts, out); };
    guarded(*context_, "the window function", [&] {
      if (replica_ == nullptr || parts.empty()) {
        work();
        return;
      }
      std::size_t rows = 0;
      for (const auto& [buffer, indices] : parts)
        rows += indices != nullptr ? indices->size() : buffer->headers().size();
      times_->fold(*replica_, *parts.back().buffer, rows, out, work);
    });
  }
  void close(Time watermark, RowBuffer& out) override {
    close_by(out, [&] { stage_->close(watermark, out); });
  }
  void flush_to(Time end, RowBuffer& out) override {
    close_by(out, [&] { stage_->flush_to(end, out); });
  }
  /// After an error no window is closed, so an engine must not wait for one.
  [[nodiscard]] OpenWindows open_windows() const noexcept override {
    return context_->halt.raised() ? OpenWindows{} : stage_->open_windows();
  }

 private:
  void close_by(RowBuffer& out, auto work) noexcept {
    guarded(*context_, "the window function",
            [&] { replica_ == nullptr ? work() : times_->close(*replica_, out, work); });
  }

  Context* context_;
  QueryTimes* times_;
  std::unique_ptr<WindowStage> stage_;
  QueryTimes::Replica* replica_;
};

class GuardedTransform final : public Transform {
 public:
  /// Several transforms may be of one kind, so the name of each stage ends in a number.
  GuardedTransform(const PipelineStep& step, std::size_t number, Context& context,
                   QueryTimes* times)
      : context_(&context),
        times_(times),
        own_(step.transform),
        place_("the transform " + step.name),
        stage_(times != nullptr ? &times->add_transform(step.name + std::to_string(number))
                                : nullptr) {}

  void start(std::size_t evaluators) override {
    if (stage_ != nullptr) stage_->workers = evaluators;
    evaluators_ = evaluators;
    own_->start(evaluators);
  }
  void process(const Bundle& bundle, Call& call) override {
    make_call(bundle.rows.get(), &call, false, [&] { own_->process(bundle, call); });
  }
  Closing begin_closing(Time watermark) override {
    return begin_by(watermark, [&] { return own_->begin_closing(watermark); });
  }
  Closing begin_step(Time watermark, std::size_t most_results) override {
    return begin_by(watermark, [&] { return own_->begin_step(watermark, most_results); });
  }
  void close(std::size_t task, Time watermark, Call& call) override {
    make_call(nullptr, &call, closes_in_one_task_, [&] { own_->close(task, watermark, call); });
  }
  [[nodiscard]] Time next_moment(Time watermark) const noexcept override {
    return own_->next_window_end(watermark);
  }

 private:
  Closing begin_by(Time watermark, auto begin) noexcept {
    Closing closing{.watermark = watermark};
    make_call(nullptr, nullptr, true, [&] { closing = begin(); });
    closes_in_one_task_ = closing.tasks == 1 && evaluators_ > 1;
    return closing;
  }
  void make_call(const RowBuffer* in, Call* call, bool serial, auto work) noexcept {
    guarded(*context_, place_, [&] {
      stage_ == nullptr ? work() : times_->transform(*stage_, in, call, serial, work);
    });
  }

  Context* context_;
  QueryTimes* times_;
  Transform* own_;
  std::string place_;
  QueryTimes::Stage* stage_;
  std::size_t evaluators_ = 1;
  bool closes_in_one_task_ = false;
};

}  // namespace spb::detail
