// Several sources, with a thread for each. Each source has a stream, with its own input, operators,
// arrivals, batches and figures. When you make use of -nthreads, change "sources" to another name,
// such as "farm", both below and in benchmark.yaml, because -nthreads is always 1 under "sources".
#include <span>
#include <spbench/ppi.hpp>
#include <thread>
#include <vector>

static void run(std::span<spb::Stream* const> streams) {
  std::vector<std::jthread> threads;
  for (spb::Stream* stream : streams) {
    // -source sets each source's rate and batch size. You can also set them here, as with
    // stream->set_frequency(100).
    threads.emplace_back([stream, index = threads.size()] {
      stream->pin(index);                    // This applies -pin.
      while (auto batch = stream->next()) {  // next() waits for arrivals, and reads a batch.
        for (const auto& op : stream->operators()) op(*batch);
        stream->finish(batch);  // This runs the sink, and records the batch.
      }
    });
  }
}

SPB_PPI(ppi) { ppi.chains("sources", run); }
