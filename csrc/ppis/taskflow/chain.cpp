// Taskflow: a pipeline of pipes, on a pool of `nthreads` threads. It uses the public headers alone,
// as the worked example of docs/extending.md.
#include <algorithm>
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
};

std::vector<Stage> stages_of(const spb::Stream& stream, Shape shape) {
  std::vector<Stage> stages;
  for (auto rest = stream.operators(); !rest.empty();) {
    const bool parallel = shape != Shape::pipeline && rest.front().replicable();
    const bool fuses = parallel && shape == Shape::farm;
    std::size_t taken = 1;
    while (fuses && taken < rest.size() && rest[taken].replicable()) ++taken;
    stages.push_back({.operators = rest.first(taken), .parallel = parallel});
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

using Pipe = tf::Pipe<std::function<void(tf::Pipeflow&)>>;

/// A serial pipe gets its batches in order. A parallel one has replicas for each thread.
Pipe pipe_of(const Stage& stage, const tf::Executor& pool, std::span<spb::BatchHandle> lines) {
  std::vector<std::vector<spb::Replica*>> replicas(stage.parallel ? pool.num_workers() : 1);
  for (std::size_t i = 0; i < replicas.size(); ++i) {
    for (const auto& op : stage.operators) replicas[i].push_back(&op.replica(i));
  }
  return {stage.parallel ? tf::PipeType::PARALLEL : tf::PipeType::SERIAL,
          [&pool, lines, replicas = std::move(replicas)](tf::Pipeflow& flow) {
            const auto& own = replicas[replicas.size() > 1 ? thread_index(pool) : 0];
            for (spb::Replica* replica : own) (*replica)(*lines[flow.line()]);
          }};
}

void run(spb::Stream& stream, Shape shape) {
  const std::vector<Stage> stages = stages_of(stream, shape);
  const std::size_t depth = stages.size() + 2;  // The source and the sink are pipes too.
  // With nothing to replicate, each stage can have a thread, as it does under the other PPIs.
  const bool replicates = std::ranges::any_of(stages, &Stage::parallel);
  tf::Executor pool(replicates ? stream.settings().nthreads : depth);
  std::vector<spb::BatchHandle> lines(count_lines(stream, pool.num_workers(), depth));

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
