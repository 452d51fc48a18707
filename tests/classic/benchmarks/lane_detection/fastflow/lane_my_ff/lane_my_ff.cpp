#include <ff/ff.hpp>
#include <lane_detection.hpp>

namespace {

struct Emitter : ff::ff_node_t<spb::Item> {
  spb::Item* svc(spb::Item*) override {
    for (spb::Item item; spb::Source::op(item);) ff_send_out(new spb::Item(item));
    return EOS;
  }
};

struct Worker : ff::ff_node_t<spb::Item> {
  spb::Item* svc(spb::Item* item) override {
    spb::Segment::op(*item);
    spb::Canny1::op(*item);
    spb::HoughT::op(*item);
    spb::HoughP::op(*item);
    spb::Bitwise::op(*item);
    spb::Canny2::op(*item);
    spb::Overlap::op(*item);
    return item;
  }
};

struct Collector : ff::ff_node_t<spb::Item> {
  spb::Item* svc(spb::Item* item) override {
    spb::Sink::op(*item);
    delete item;
    return GO_ON;
  }
};

}  // namespace

int main(int argc, char* argv[]) {
  spb::init_bench(argc, argv);
  std::vector<std::unique_ptr<ff::ff_node>> workers(spb::nthreads);
  for (auto& worker : workers) worker = ff::make_unique<Worker>();
  ff::ff_OFarm<spb::Item> farm(std::move(workers));
  Emitter emitter;
  Collector collector;
  farm.add_emitter(emitter);
  farm.add_collector(collector);
  farm.set_scheduling_ondemand();

  spb::Metrics::init();
  if (farm.run_and_wait_end() < 0) return 1;
  spb::Metrics::stop();
  spb::end_bench();
  return 0;
}
