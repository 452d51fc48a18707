// One thread does everything. This PPI is the reference for `-test-result`.
#include <cstddef>
#include <span>

#include "engines/channels/graph.hpp"
#include "spbench/ppi.hpp"

namespace {

void run_one_source(spb::Stream& stream) {
  stream.pin(0);
  const auto operators = stream.operators();
  while (const auto batch = stream.next()) {
    for (const auto& op : operators) op(*batch);
    stream.finish(batch);
  }
}

/// Each source waits for its arrivals on a thread of its own, so that a slow source holds up no
/// other. One thread still does all other work, taking the sources that have a batch in turn.
void run_sources(std::span<spb::Stream* const> streams) {
  struct Read {
    spb::Stream* stream = nullptr;
    spb::BatchHandle batch;
  };
  using Graph = spb::ppis::Graph<Read>;
  Graph graph(spb::WaitPolicy::block);
  Graph::Nodes readers;
  for (spb::Stream* stream : streams) {
    readers.push_back(&graph.add("Source", [stream](auto& thread) {
      while (const auto batch = stream->next()) thread.send({.stream = stream, .batch = batch});
    }));
  }
  auto& worker = graph.add("Sink", [](auto& thread) {
    while (const auto read = thread.receive()) {
      for (const auto& op : read->stream->operators()) op(*read->batch);
      read->stream->finish(read->batch);
    }
  });
  graph.connect(readers, {&worker}, 1);
  graph.run([&](std::size_t index) { streams.front()->pin((index + 1) % (streams.size() + 1)); });
}

}  // namespace

SPB_PPI(ppi) {
  ppi.chain("sequential", run_one_source);
  ppi.chains("sources", run_sources);
}
