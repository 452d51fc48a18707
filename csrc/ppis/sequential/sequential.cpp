// One thread does everything. It is the reference for `-test-result`.
#include <cstddef>
#include <span>
#include <thread>
#include <vector>

#include "channels/queue.hpp"
#include "spbench/ppi.hpp"

namespace {

void run(spb::Stream& stream) {
  stream.pin(0);
  const auto operators = stream.operators();
  while (const auto batch = stream.next()) {
    for (const auto& op : operators) op(*batch);
    stream.finish(batch);
  }
}

/// Each source waits for its arrivals on a thread of its own, so that a slow one holds up no other.
/// One thread still does all else, for the batches in the order in which they were read.
void run_sources(std::span<spb::Stream* const> streams) {
  struct Read {
    spb::Stream* stream = nullptr;
    spb::BatchHandle batch;
  };
  spb::detail::Queue<Read> queue(streams.size(), spb::WaitPolicy::block);
  std::vector<std::jthread> readers;
  try {
    for (spb::Stream* stream : streams) {
      readers.emplace_back([&queue, stream, index = readers.size()] {
        stream->pin(index + 1);
        while (const auto batch = stream->next()) queue.push({.stream = stream, .batch = batch});
        queue.push({});
      });
    }
  } catch (...) {
    streams.front()->fail_with(std::current_exception());  // those that have started drain below
  }
  streams.front()->pin(0);
  for (std::size_t open = readers.size(); open != 0;) {
    const Read read = queue.pop();
    if (!read.batch) {
      --open;
      continue;
    }
    for (const auto& op : read.stream->operators()) op(*read.batch);
    read.stream->finish(read.batch);
  }
}

}  // namespace

SPB_PPI(ppi) {
  ppi.chain("sequential", run);
  ppi.chains("sources", run_sources);
}
