// Taskflow: a pipeline of pipes, on a pool of `nthreads` threads, or dependent tasks where keys are
// divided. It uses the public headers alone, as the worked example of CONTRIBUTING.md.
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <latch>
#include <span>
#include <spbench/ppi.hpp>
#include <string>
#include <taskflow/algorithm/pipeline.hpp>
#include <taskflow/taskflow.hpp>
#include <utility>
#include <vector>

namespace {

enum class Shape : std::uint8_t { farm, pipeline, pipe_farm };

/// Operators that one thread calls in a row.
struct Stage {
  std::span<const spb::OperatorHandle> operators;
  bool parallel = false;
  bool divided = false;  // The stage is one keyed operator, with a part for each thread.
};

std::vector<Stage> stages_of(const spb::Stream& stream, Shape shape) {
  std::vector<Stage> stages;
  for (auto rest = stream.operators(); !rest.empty();) {
    const bool parallel = shape != Shape::pipeline && rest.front().replicable();
    const bool fuses = parallel && shape == Shape::farm;
    std::size_t taken = 1;
    while (fuses && taken < rest.size() && rest[taken].replicable()) ++taken;
    const bool divided =
        shape != Shape::pipeline && rest.front().divisible() && stream.settings().nthreads > 1;
    stages.push_back({.operators = rest.first(taken), .parallel = parallel, .divided = divided});
    rest = rest.subspan(taken);
  }
  return stages;
}

/// A Taskflow line carries one batch at a time, so the number of lines bounds the batches in
/// flight.
std::size_t count_lines(const spb::Stream& stream, std::size_t threads, std::size_t pipes) {
  // Taskflow allocates a cell for each line and pipe at the start.
  constexpr std::size_t kMaxCells = std::size_t{1} << 22U;
  const std::size_t lines = threads * stream.settings().queue.value_or(10);
  if (lines * pipes > kMaxCells) {
    throw spb::InputError("-queue times the threads times the stages is above " +
                          std::to_string(kMaxCells) + ". Use a shorter -queue.");
  }
  return lines;
}

std::size_t thread_index(const tf::Executor& pool) {
  return static_cast<std::size_t>(pool.this_worker_id());
}

/// Returns once every thread of the pool has started and is pinned.
void start_threads(spb::Stream& stream, tf::Executor& pool) {
  std::latch all(static_cast<std::ptrdiff_t>(pool.num_workers()));
  for (std::size_t i = 0; i < pool.num_workers(); ++i) {
    pool.silent_async([&] {
      stream.pin(thread_index(pool));
      all.arrive_and_wait();  // Waiting keeps a thread from taking two of these tasks.
    });
  }
  pool.wait_for_all();
}

/// Returns a function that runs a stage on a batch. A parallel stage has replicas for each thread.
auto work_of(const Stage& stage, const tf::Executor& pool) {
  std::vector<std::vector<spb::Replica*>> replicas(stage.parallel ? pool.num_workers() : 1);
  for (std::size_t i = 0; i < replicas.size(); ++i) {
    for (const auto& op : stage.operators) replicas[i].push_back(&op.replica(i));
  }
  return [&pool, replicas = std::move(replicas)](spb::Batch& batch) {
    const auto& own = replicas[replicas.size() > 1 ? thread_index(pool) : 0];
    for (spb::Replica* replica : own) (*replica)(batch);
  };
}

using Pipe = tf::Pipe<std::function<void(tf::Pipeflow&)>>;

/// A serial pipe gets its batches in order.
Pipe pipe_of(const Stage& stage, const tf::Executor& pool, std::span<spb::BatchHandle> lines) {
  return {stage.parallel ? tf::PipeType::PARALLEL : tf::PipeType::SERIAL,
          [lines, work = work_of(stage, pool)](tf::Pipeflow& flow) { work(*lines[flow.line()]); }};
}

/// A pipe cannot keep an order for each part of a keyed operator, so a chain that divides one is a
/// graph of dependent tasks, which grows with each batch. A task depends on the batch's tasks in
/// the stage before. A task of a serial stage, or of a part, also depends on the last such task.
class TaskGraph {
 public:
  TaskGraph(spb::Stream& stream, std::span<const Stage> stages, tf::Executor& pool,
            std::size_t lines)
      : stream_(&stream), pool_(&pool), free_lines_(lines) {
    for (const Stage& stage : stages) {
      Step& step = steps_.emplace_back();
      step.in_order = !stage.parallel;
      if (!stage.divided) {
        step.work = work_of(stage, pool);
        continue;
      }
      step.keyed = &stage.operators.front();
      for (std::size_t i = 0; i < pool.num_workers(); ++i)
        step.parts.push_back(&step.keyed->part(i));
      step.last_of_part.resize(step.parts.size());
    }
    Step& sink = steps_.emplace_back();
    sink.in_order = stream.ordered();
    sink.work = [this](spb::Batch& batch) {
      stream_->finish(spb::BatchHandle(&batch));
      if (free_lines_++ == 0) read_later();
    };
  }

  void run() {
    read_later();
    pool_->wait_for_all();
  }

 private:
  struct Step {
    bool in_order = false;
    std::function<void(spb::Batch&)> work;
    const spb::OperatorHandle* keyed = nullptr;  // If this is set, `parts` run in place of `work`.
    std::vector<spb::Part*> parts;
    tf::AsyncTask last;  // In a keyed step, this is the last task that splits a batch.
    std::vector<tf::AsyncTask> last_of_part;
  };

  /// Only one such task exists at a time. When no line is free, the sink starts the next one.
  void read_later() {
    pool_->silent_async([this] {
      const spb::BatchHandle batch = stream_->next();
      if (!batch) return;
      add_tasks(batch.get(), 0);
      if (--free_lines_ != 0) read_later();
    });
  }

  /// Makes the batch's tasks from step `first` on. Calls for one step come in stream order. The
  /// parts of a later keyed step are not known yet, so a task of that step splits the batch and
  /// goes on.
  void add_tasks(spb::Batch* batch, std::size_t first) {
    std::vector<tf::AsyncTask> before;
    for (std::size_t index = first; index < steps_.size(); ++index) {
      Step& step = steps_[index];
      if (step.keyed != nullptr && index == first) {
        before = add_parts(batch, step);
        continue;
      }
      if (!step.last.empty()) before.push_back(step.last);
      const auto body = [this, batch, index, &step] {
        step.keyed != nullptr ? add_tasks(batch, index) : step.work(*batch);
      };
      const tf::AsyncTask task = pool_->silent_dependent_async(body, before.begin(), before.end());
      if (step.in_order) step.last = task;
      if (step.keyed != nullptr) return;
      before.assign(1, task);
    }
  }

  std::vector<tf::AsyncTask> add_parts(spb::Batch* batch, Step& step) {
    std::vector<tf::AsyncTask> tasks;
    for (const std::uint32_t index : step.keyed->split(*batch)) {
      // The next task depends on all parts, so it does not matter which of them ends last.
      const auto body = [batch, part = step.parts[index]] { (void)(*part)(*batch); };
      tf::AsyncTask& last = step.last_of_part[index];
      last = last.empty() ? pool_->silent_dependent_async(body)
                          : pool_->silent_dependent_async(body, last);
      tasks.push_back(last);
    }
    return tasks;
  }

  spb::Stream* stream_;
  tf::Executor* pool_;
  std::vector<Step> steps_;
  std::atomic<std::size_t> free_lines_;
};

void run(spb::Stream& stream, Shape shape) {
  const std::vector<Stage> stages = stages_of(stream, shape);
  const std::size_t depth = stages.size() + 2;  // The source and the sink are pipes too.
  // With nothing to replicate or divide, each stage can have a thread, as under the other PPIs.
  const bool scales = shape != Shape::pipeline &&
                      std::ranges::any_of(stream.operators(), [](const spb::OperatorHandle& op) {
                        return op.replicable() || op.divisible();
                      });
  tf::Executor pool(scales ? stream.settings().nthreads : depth);
  const std::size_t line_count = count_lines(stream, pool.num_workers(), depth);
  if (std::ranges::any_of(stages, &Stage::divided)) {
    TaskGraph tasks(stream, stages, pool, line_count);
    start_threads(stream, pool);
    tasks.run();
    return;
  }

  std::vector<spb::BatchHandle> lines(line_count);
  std::vector<Pipe> pipes;
  pipes.reserve(depth);
  pipes.emplace_back(tf::PipeType::SERIAL, [&](tf::Pipeflow& flow) {
    lines[flow.line()] = stream.next();
    if (!lines[flow.line()]) flow.stop();
  });
  for (const Stage& stage : stages) pipes.push_back(pipe_of(stage, pool, lines));
  pipes.emplace_back(stream.ordered() ? tf::PipeType::SERIAL : tf::PipeType::PARALLEL,
                     [&](tf::Pipeflow& flow) { stream.finish(lines[flow.line()]); });

  tf::ScalablePipeline pipeline(lines.size(), pipes.begin(), pipes.end());
  tf::Taskflow graph;
  graph.composed_of(pipeline);
  start_threads(stream, pool);
  pool.run(graph).get();
}

}  // namespace

SPB_PPI(ppi) {
  ppi.chain("farm", [](spb::Stream& stream) { run(stream, Shape::farm); });
  ppi.chain("pipeline", [](spb::Stream& stream) { run(stream, Shape::pipeline); });
  ppi.chain("pipe-farm", [](spb::Stream& stream) { run(stream, Shape::pipe_farm); });
}
