#include <ferret.hpp>
#include <my_queue.hpp>

static MyQueue<spb::Item> to_workers;
static MyQueue<spb::Item> to_sink;

static void work() {
  for (spb::Item item = to_workers.pop(); !item.empty(); item = to_workers.pop()) {
    spb::Segmentation::op(item);
    spb::Extract::op(item);
    spb::Item copy = item;
    spb::Vectorization::op(copy);
    spb::Rank::op(copy);
    to_sink.push(copy);
  }
  to_sink.push(spb::Item());
}

static void collect() {
  for (int open = spb::nthreads; open > 0;) {
    spb::Item item = to_sink.pop();
    if (item.empty()) --open;
    spb::Sink::op(item);
  }
}

int main(int argc, char* argv[]) {
  spb::init_bench(argc, argv);
  std::vector<std::thread> threads(spb::nthreads);
  for (auto& thread : threads) thread = std::thread(work);
  threads.emplace_back(collect);

  spb::Metrics::init();
  for (spb::Item item; spb::Source::op(item);) to_workers.push(item);
  for (int i = 0; i < spb::nthreads; ++i) to_workers.push(spb::Item());
  for (auto& thread : threads) thread.join();
  spb::Metrics::stop();
  spb::end_bench();
  return 0;
}
