#include <lane_detection.hpp>

static void process(spb::Item item) {
  spb::Segment::op(item);
  spb::Canny1::op(item);
  spb::HoughT::op(item);
  spb::HoughP::op(item);
  spb::Bitwise::op(item);
  spb::Canny2::op(item);
  spb::Overlap::op(item);
  spb::Sink::op(item);
}

int main(int argc, char* argv[]) {
  cv::setNumThreads(0);
  spb::init_bench(argc, argv);

  spb::Source first(1, 0, 0, 0);
  spb::Source second;
  second.setBatchSize(5);
  second.setQueueMaxSize(2);
  second.setFrequency(200);
  second.init();
  std::cout << first.getSourceName() << ' ' << second.getSourceId() << '\n';

  while (!first.depleted() || !second.depleted()) {
    process(first.getItem());
    process(second.getItem());
  }
  spb::end_bench();
  return 0;
}
