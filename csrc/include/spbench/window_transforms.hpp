// A query's time windows as two transforms, for an engine that runs pipelines. In PaneTransform,
// each evaluator folds the rows that it gets into panes of its own. MergeTransform merges the panes
// into windows, with a task for each share of the keys. The query must be able to combine results.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "spbench/query_kernels.hpp"

namespace spb {

/// How the two transforms make their window stages, and their buffers for results.
struct WindowKernels {
  Windows windows;
  std::function<WindowStage&(const StageSpec&)> make_stage;
  std::function<std::unique_ptr<RowBuffer>()> make_results;
  bool sorted = false;  ///< This is as in StageSpec, for the results of whole windows.
};

class PaneTransform final : public Transform {
 public:
  explicit PaneTransform(WindowKernels kernels)
      : kernels_(std::move(kernels)), grid_(kernels_.windows), panes_(grid_) {
    const Time pane = std::gcd(grid_.window(), grid_.slide());
    if (grid_.window() > grid_.slide()) panes_ = grid_.with(pane, pane);
  }

  void start(std::size_t evaluators) override {
    const StageSpec spec{.name = "Window", .grid = panes_, .in_slides = true};
    for (std::size_t i = 0; i < evaluators; ++i) {
      own_.push_back(std::make_unique<Own>(kernels_.make_stage(spec), kernels_.make_results()));
    }
  }

  void process(const Bundle& bundle, Call& call) override {
    Own& own = *own_[call.evaluator];
    const std::scoped_lock lock(own.mutex);
    own.stage->fold(*bundle.rows, nullptr, *own.unused);
  }

  /// The watermark that is passed on is the start of the first open window. It does not rise, and
  /// so is cancelled, until a window closes.
  Closing begin_closing(Time watermark) override {
    if (watermark == kEndOfTime) return {.watermark = watermark, .tasks = own_.size()};
    const Time end = next_window_end(watermark);
    const bool closes = std::exchange(next_end_, end) != end;
    return {.watermark = end - grid_.slide(), .tasks = closes ? own_.size() : 0};
  }

  void close(std::size_t task, Time watermark, Call& call) override {
    std::shared_ptr<RowBuffer> panes = kernels_.make_results();
    const std::scoped_lock lock(own_[task]->mutex);
    own_[task]->stage->close(watermark, *panes);
    if (panes->headers().size() != 0) call.out.push_back({.rows = std::move(panes), .present = {}});
  }

  [[nodiscard]] Time next_moment(Time watermark) const noexcept override {
    return grid_.first_start(watermark, 0) + grid_.window();
  }

 private:
  struct alignas(128) Own {
    Own(WindowStage& its_stage, std::unique_ptr<RowBuffer> buffer)
        : stage(&its_stage), unused(std::move(buffer)) {}
    std::mutex mutex;  // Another evaluator may close this one's panes.
    WindowStage* stage;
    std::unique_ptr<RowBuffer> unused;
  };

  WindowKernels kernels_;
  Grid grid_;
  Grid panes_;
  Time next_end_ = kStartOfTime;
  std::vector<std::unique_ptr<Own>> own_;
};

class MergeTransform final : public Transform {
 public:
  /// With `sorts`, the rows of each bundle that the transform emits are in order.
  MergeTransform(WindowKernels kernels, bool sorts)
      : kernels_(std::move(kernels)), grid_(kernels_.windows), sorts_(sorts) {}

  void start(std::size_t evaluators) override {
    const StageSpec spec{.name = "Merge",
                         .input = StageSpec::Input::panes,
                         .grid = grid_,
                         .in_slides = true,
                         .sorted = kernels_.sorted};
    for (std::size_t i = 0; i < evaluators; ++i) stages_.push_back(&kernels_.make_stage(spec));
  }

  void process(const Bundle& bundle, Call& /*call*/) override {
    Divided divided{.rows = bundle.rows, .indices = std::vector<RowIndices>(stages_.size())};
    const RowHeaders headers = bundle.rows->headers();
    for (std::uint32_t row = 0; row < headers.size(); ++row) {
      divided.indices[((headers[row].hash >> 48U) * stages_.size()) >> 16U].push_back(row);
      divided.least = std::min(divided.least, headers[row].at);
    }
    const std::scoped_lock lock(mutex_);
    arrived_.push_back(std::move(divided));
  }

  /// A result's time is its window's start, so the watermark that is passed on is the start of the
  /// first open window.
  Closing begin_closing(Time watermark) override { return begin_step(watermark, 0); }

  /// With `most_results` at 0, the step closes all that the watermark does.
  Closing begin_step(Time watermark, std::size_t most_results) override {
    const std::scoped_lock lock(mutex_);
    closing_ = std::exchange(arrived_, {});
    tasks_left_ = stages_.size();
    step_ = watermark;
    if (most_results != 0 && grid_.window() > grid_.slide())
      step_ = open_windows().step_towards(watermark, grid_.slide(), most_results);
    return {.watermark = step_ == kEndOfTime ? step_ : grid_.first_start(step_, 0),
            .tasks = stages_.size(),
            .partial = step_ != watermark};
  }

  void close(std::size_t task, Time /*watermark*/, Call& call) override {
    std::shared_ptr<RowBuffer> results = kernels_.make_results();
    for (const Divided& each : closing_)
      stages_[task]->fold(*each.rows, &each.indices[task], *results);
    stages_[task]->close(step_, *results);
    if (--tasks_left_ == 0) closing_.clear();
    if (sorts_) results->sort();
    if (results->headers().size() != 0)
      call.out.push_back({.rows = std::move(results), .present = {}});
  }

 private:
  struct Divided {
    std::shared_ptr<const RowBuffer> rows;
    std::vector<RowIndices> indices;  // There is one list for each task.
    Time least = kEndOfTime;
  };

  /// Any pane that is still to be folded may be of a new key.
  [[nodiscard]] OpenWindows open_windows() const noexcept {
    OpenWindows all;
    for (const WindowStage* stage : stages_) all.add(stage->open_windows());
    for (const Divided& each : closing_) {
      if (each.least == kEndOfTime) continue;
      all.add({.keys = each.rows->headers().size(),
               .first_end = grid_.first_start(each.least, 0) + grid_.window()});
    }
    return all;
  }

  WindowKernels kernels_;
  Grid grid_;
  bool sorts_;
  std::vector<WindowStage*> stages_;
  std::mutex mutex_;
  std::vector<Divided> arrived_;
  std::vector<Divided> closing_;
  Time step_ = kStartOfTime;  // The tasks in hand close the windows that end by this time.
  std::atomic<std::size_t> tasks_left_{0};
};

}  // namespace spb
