// A farm of standard threads. It names no application, so it runs them all.
#include <algorithm>
#include <condition_variable>
#include <latch>
#include <mutex>
#include <spbench/ppi.hpp>
#include <thread>
#include <vector>

static void run(spb::Stream& stream) {
  const std::size_t threads = stream.settings().nthreads;
  // The workers run the operators before the first that has state. The remaining operators and the
  // sink need stream order.
  const auto operators = stream.operators();
  const auto serial = std::ranges::find(operators, false, &spb::OperatorHandle::replicable);
  std::mutex mutex;
  std::condition_variable turn_changed;
  std::uint64_t turn = 0;
  std::latch ready(static_cast<std::ptrdiff_t>(threads));

  const auto work = [&](std::size_t index) {
    stream.pin(index);                    // This applies -pin.
    std::vector<spb::Replica*> replicas;  // A replica serves one thread at a time.
    for (auto op = operators.begin(); op != serial; ++op) replicas.push_back(&op->replica(index));
    ready.arrive_and_wait();  // The first next() starts the clock, so all workers get ready first.

    while (auto batch = stream.next()) {  // next() waits for arrivals, and reads a batch.
      for (spb::Replica* replica : replicas) (*replica)(*batch);
      std::unique_lock lock(mutex);
      turn_changed.wait(lock, [&] { return turn == batch.sequence(); });
      for (auto op = serial; op != operators.end(); ++op) (*op)(*batch);
      stream.finish(batch);  // This runs the sink, and records the batch.
      ++turn;
      turn_changed.notify_all();
    }
  };
  std::vector<std::jthread> workers(threads);
  for (std::size_t index = 0; index < threads; ++index) workers[index] = std::jthread(work, index);
}

SPB_PPI(ppi) { ppi.chain("farm", run); }
