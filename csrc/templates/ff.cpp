// An ordered farm in FastFlow. It names no application, so it runs them all.
#define NO_DEFAULT_MAPPING  // FastFlow's own pinning ignores the allowed CPUs.
#include <algorithm>
#include <ff/ff.hpp>
#include <functional>
#include <memory>
#include <spbench/ppi.hpp>
#include <vector>

struct Node : ff::ff_node_t<spb::Batch> {
  Node(spb::Stream& given, std::size_t place, std::function<spb::Batch*(spb::Batch*)> work)
      : stream(&given), index(place), body(std::move(work)) {}
  int svc_init() override {
    stream->pin(index);  // This applies -pin.
    return 0;
  }
  spb::Batch* svc(spb::Batch* batch) override { return body(batch); }

  spb::Stream* stream;
  std::size_t index;
  std::function<spb::Batch*(spb::Batch*)> body;
};

static void run(spb::Stream& stream) {
  const spb::Settings& settings = stream.settings();
  // The workers run the operators before the first that has state. The remaining operators and the
  // sink need stream order.
  const auto operators = stream.operators();
  const auto serial = std::ranges::find(operators, false, &spb::OperatorHandle::replicable);

  std::vector<std::unique_ptr<ff::ff_node>> workers;
  for (std::size_t index = 0; index < settings.nthreads; ++index) {
    std::vector<spb::Replica*> replicas;  // A replica serves one thread at a time.
    for (auto op = operators.begin(); op != serial; ++op) replicas.push_back(&op->replica(index));
    workers.push_back(std::make_unique<Node>(stream, index, [replicas](spb::Batch* batch) {
      for (spb::Replica* replica : replicas) (*replica)(*batch);
      return batch;
    }));
  }
  Node source(stream, settings.nthreads, [&](spb::Batch*) {
    spb::Batch* batch = stream.next().get();  // next() waits for arrivals, and reads a batch.
    return batch != nullptr ? batch : static_cast<spb::Batch*>(ff::FF_EOS);
  });
  Node sink(stream, settings.nthreads + 1, [&](spb::Batch* batch) {
    for (auto op = serial; op != operators.end(); ++op) (*op)(*batch);
    stream.finish(spb::BatchHandle(batch));  // This runs the sink, and records the batch.
    return static_cast<spb::Batch*>(ff::FF_GO_ON);
  });

  ff::ff_OFarm<spb::Batch> farm(std::move(workers));
  farm.add_emitter(source);
  farm.add_collector(sink);
  farm.setInputQueueLength(static_cast<int>(settings.queue.value_or(1)), true);
  farm.setOutputQueueLength(static_cast<int>(settings.queue.value_or(1)), true);
  farm.blocking_mode(settings.wait == spb::WaitPolicy::block);
  if (farm.run_and_wait_end() < 0) stream.fail("FastFlow could not start its threads");
}

SPB_PPI(ppi) { ppi.chain("farm", run); }
