// One thread does everything. It is the reference for `-test-result`.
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

}  // namespace

SPB_PPI(ppi) { ppi.chain("sequential", run); }
