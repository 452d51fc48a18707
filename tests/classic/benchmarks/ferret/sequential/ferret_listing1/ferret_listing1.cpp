// The custom pattern of the SPBench paper's Listing 1: from 10 items/s, up by 0.5 with each item.
#include <ferret.hpp>

static float next_rate() { return spb::getFrequency() + 0.5F; }

int main(int argc, char* argv[]) {
  spb::setFrequency(10);
  spb::init_bench(argc, argv);
  spb::Metrics::init();
  for (;;) {
    spb::setFrequency(next_rate());
    spb::Item item;
    if (!spb::Source::op(item)) break;
    spb::Segmentation::op(item);
    spb::Extract::op(item);
    spb::Vectorization::op(item);
    spb::Rank::op(item);
    spb::Sink::op(item);
  }
  spb::Metrics::stop();
  std::cout << "rate " << spb::SPBench::getFrequency() << '\n';
  spb::end_bench();
}
