// A farm of OpenMP tasks. It names no application, so it runs them all.
#include <omp.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <spbench/ppi.hpp>
#include <vector>

static void run(spb::Stream& stream) {
  const std::size_t workers = stream.settings().nthreads;
  // The workers run the operators before the first that has state. The remaining operators and the
  // sink need stream order.
  const auto operators = stream.operators();
  const auto serial = std::ranges::find(operators, false, &spb::OperatorHandle::replicable);
  // A replica serves one thread at a time, so each thread has its own.
  std::vector<std::vector<spb::Replica*>> replicas(workers + 1);
  for (std::size_t thread = 0; thread <= workers; ++thread) {
    for (auto op = operators.begin(); op != serial; ++op) {
      replicas[thread].push_back(&op->replica(thread));
    }
  }
  std::mutex mutex;
  std::condition_variable finished;
  std::size_t read = 0;
  std::size_t done = 0;
  const std::size_t window = workers * (1 + stream.settings().queue.value_or(1));

#pragma omp parallel num_threads(static_cast<int>(workers) + 1)  // One is for the source.
  {
    stream.pin(omp_get_thread_num());  // This applies -pin.
#pragma omp barrier
#pragma omp single
    while (spb::Batch* batch = stream.next().get()) {  // next() waits for arrivals, and reads.
#pragma omp task firstprivate(batch) depend(out : batch[0])
      for (spb::Replica* replica : replicas[omp_get_thread_num()]) (*replica)(*batch);

#pragma omp task firstprivate(batch) depend(inout : batch[0], done)  // These run in stream order.
      {
        for (auto op = serial; op != operators.end(); ++op) (*op)(*batch);
        stream.finish(spb::BatchHandle(batch));  // This runs the sink, and records the batch.
        const std::scoped_lock lock(mutex);
        ++done;
        finished.notify_one();
      }
      std::unique_lock lock(mutex);  // Tasks have no queue to fill, so the source counts them.
      finished.wait(lock, [&, made = ++read] { return made < done + window; });
    }
  }
}

SPB_PPI(ppi) { ppi.chain("farm", run); }
