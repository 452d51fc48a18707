// One thread does everything. When you add more threads, change "sequential" to another name, such
// as "farm", both below and in benchmark.yaml, because -nthreads is always 1 under "sequential".
#include <spbench/ppi.hpp>

static void run(spb::Stream& stream) {
  stream.pin(0);                        // This applies -pin.
  while (auto batch = stream.next()) {  // next() waits for arrivals, and reads a batch.
    for (const auto& op : stream.operators()) op(*batch);
    stream.finish(batch);  // This runs the sink, and records the batch.
  }
}

SPB_PPI(ppi) { ppi.chain("sequential", run); }
