#include <bzip2.hpp>

void compress() {
  spb::Metrics::init();
  for (;;) {
    spb::Item item;
    if (!spb::Source::op(item)) break;
    spb::Compress::op(item);
    spb::Sink::op(item);
  }
  spb::Metrics::stop();
}

void decompress() {
  spb::Metrics::init();
  spb::Item item;
  while (spb::Source_d::op(item)) {
    spb::Decompress::op(item);
    spb::Sink_d::op(item);
  }
  spb::Metrics::stop();
}

int main(int argc, char* argv[]) { spb::bzip2_main(argc, argv); }
