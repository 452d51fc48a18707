// A farm in oneTBB. It names no application, so it runs them all.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <spbench/ppi.hpp>

static void run(spb::Stream& stream) {
  using enum tbb::filter_mode;
  using Batch = spb::Batch*;
  const std::size_t threads = stream.settings().nthreads;
  auto stages = tbb::make_filter<void, Batch>(serial_in_order, [&](tbb::flow_control& control) {
    Batch batch = stream.next().get();  // next() waits for arrivals, and reads a batch.
    if (batch == nullptr) control.stop();
    return batch;
  });
  for (const auto& op : stream.operators()) {
    // A replica serves one thread at a time. An operator with state has one replica, run in order.
    std::vector<spb::Replica*> replicas(threads);
    for (std::size_t i = 0; i < threads; ++i) replicas[i] = &op.replica(op.replicable() ? i : 0);
    const auto work = [replicas](Batch batch) {
      (*replicas[tbb::this_task_arena::current_thread_index()])(*batch);
      return batch;
    };
    stages =
        stages & tbb::make_filter<Batch, Batch>(op.replicable() ? parallel : serial_in_order, work);
  }
  // finish() runs the sink, and records the batch.
  const auto finish = [&](Batch batch) { stream.finish(spb::BatchHandle(batch)); };
  const auto sink = tbb::make_filter<Batch, void>(
      stream.ordered() ? serial_in_order : serial_out_of_order, finish);
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  const std::size_t tokens = threads * stream.settings().queue.value_or(10);
  tbb::task_arena(static_cast<int>(threads)).execute([&] {
    parallel_pipeline(tokens, stages & sink);
  });
}

SPB_PPI(ppi) { ppi.chain("farm", run); }
