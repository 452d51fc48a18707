#include <person_recognition.hpp>

int main(int argc, char* argv[]) {
  spb::init_bench(argc, argv);
  std::map<int, spb::Item> early;
  int next = 0;

  spb::Metrics::init();
#pragma omp parallel num_threads(spb::nthreads)
#pragma omp single
  for (spb::Item item; spb::Source::op(item);) {
#pragma omp task firstprivate(item) shared(early, next)
    {
      spb::Detect::op(item);
      spb::Recognize::op(item);
#pragma omp critical
      for (early[item.batch_index] = item; early.count(next) != 0; early.erase(next++)) {
        spb::Sink::op(early[next]);
      }
    }
  }
  spb::Metrics::stop();
  spb::end_bench();
  return 0;
}
