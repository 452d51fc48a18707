// A farm of OpenMP tasks. It names no application, so it runs them all.
#include <omp.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <spbench/ppi.hpp>
#include <vector>

static void run(spb::Stream& stream) {
  const std::size_t workers = stream.settings().nthreads;
  // Workers share the operators up to the first with state. That one and the sink need order.
  const auto operators = stream.operators();
  const auto serial = std::ranges::find(operators, false, &spb::OperatorHandle::replicable);
  std::vector<std::vector<spb::Replica*>> replicas(workers + 1);  // one thread at a time each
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

#pragma omp parallel num_threads(static_cast<int>(workers) + 1)  // with one for the source
  {
    stream.pin(omp_get_thread_num());  // for -pin
#pragma omp barrier
#pragma omp single
    while (spb::Batch* batch = stream.next().get()) {  // waits for arrivals, reads and stamps
#pragma omp task firstprivate(batch) depend(out : batch[0])
      for (spb::Replica* replica : replicas[omp_get_thread_num()]) (*replica)(*batch);

#pragma omp task firstprivate(batch) depend(inout : batch[0], done)  // in order of making
      {
        for (auto op = serial; op != operators.end(); ++op) (*op)(*batch);
        stream.finish(spb::BatchHandle(batch));  // the sink, and the measurement
        const std::scoped_lock lock(mutex);
        ++done;
        finished.notify_one();
      }
      std::unique_lock lock(mutex);  // tasks have no queue to fill, so the source counts them
      finished.wait(lock, [&, made = ++read] { return made < done + window; });
    }
  }
}

SPB_PPI(ppi) { ppi.chain("farm", run); }
