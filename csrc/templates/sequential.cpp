// One thread does everything. When you add more, change "sequential" to another name, such as
// "farm", below and in benchmark.yaml: -nthreads is 1 under that name.
#include <spbench/ppi.hpp>

static void run(spb::Stream& stream) {
  stream.pin(0);                        // for -pin
  while (auto batch = stream.next()) {  // waits for arrivals, reads, batches and stamps
    for (const auto& op : stream.operators()) op(*batch);
    stream.finish(batch);  // the sink, and the measurement
  }
}

SPB_PPI(ppi) { ppi.chain("sequential", run); }
