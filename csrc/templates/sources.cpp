// Several sources, with a thread for each. Each has a stream, with its own input, operators,
// arrivals, batches and figures. When it uses -nthreads, change "sources" to another name, such as
// "farm", below and in benchmark.yaml: -nthreads is 1 under that name.
#include <span>
#include <spbench/ppi.hpp>
#include <thread>
#include <vector>

static void run(std::span<spb::Stream* const> streams) {
  std::vector<std::jthread> threads;
  for (spb::Stream* stream : streams) {
    // -source sets a rate and a batch size for each. So can stream->set_frequency(100), here.
    threads.emplace_back([stream, index = threads.size()] {
      stream->pin(index);                    // for -pin
      while (auto batch = stream->next()) {  // waits for arrivals, reads, batches and stamps
        for (const auto& op : stream->operators()) op(*batch);
        stream->finish(batch);  // the sink, and the measurement
      }
    });
  }
}

SPB_PPI(ppi) { ppi.chains("sources", run); }
