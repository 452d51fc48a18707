// A query on one thread, which is the reference for all other window engines.
#pragma once

#include <stdexcept>

#include "engines/windows/network.hpp"
#include "ppis/sequential/sequential_pipeline.hpp"

namespace spb::ppis::windows {

class NoSender final : public MessageSender {
 public:
  NoSender() : MessageSender(0) {}
  void post(std::size_t /*to*/, NodeMessage& /*message*/) override {
    throw std::logic_error("a sequential query has only one group of nodes");
  }
};

inline void run_sequentially(QueryStream& stream) {
  stream.input().pin(0);
  if (!stream.pipeline().empty()) {
    SequentialPipeline(stream).run();
    return;
  }
  Network network(stream, "sequential");
  NoSender out;
  Notifier not_full;
  network.read_all(out, not_full);
}

}  // namespace spb::ppis::windows
