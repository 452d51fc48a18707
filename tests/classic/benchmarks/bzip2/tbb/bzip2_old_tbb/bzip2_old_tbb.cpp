#include <tbb/pipeline.h>
#include <tbb/task_scheduler_init.h>

#include <bzip2.hpp>

namespace {

struct Read : tbb::filter {
  Read() : tbb::filter(tbb::filter::serial_in_order) {}
  void* operator()(void*) override {
    auto* item = new spb::Item;
    if (spb::Source::op(*item)) return item;
    delete item;
    return nullptr;
  }
};

struct Work : tbb::filter {
  Work() : filter(parallel) {}
  void* operator()(void* item) override {
    spb::Compress::op(*static_cast<spb::Item*>(item));
    return item;
  }
};

struct Write : tbb::filter {
  Write() : filter(serial_in_order) {}
  void* operator()(void* given) override {
    auto* item = static_cast<spb::Item*>(given);
    spb::Sink::op(*item);
    delete item;
    return nullptr;
  }
};

}  // namespace

void compress() {
  tbb::task_scheduler_init init(spb::nthreads);
  Read read;
  Work work;
  Write write;
  tbb::pipeline pipeline;
  pipeline.add_filter(read);
  pipeline.add_filter(work);
  pipeline.add_filter(write);
  spb::Metrics::init();
  pipeline.run(static_cast<std::size_t>(spb::nthreads) * 10);
  spb::Metrics::stop();
}

int main(int argc, char* argv[]) {
  spb::bzip2_main(argc, argv);
  return 0;
}
