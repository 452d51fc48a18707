// A query on one thread, which is the reference for all the others.
#pragma once

#include <stdexcept>

#include "engines/windows/network.hpp"
#include "ppis/sequential/sequential_pipeline.hpp"

namespace spb::detail::windows {

class NoOutbox final : public Outbox {
 public:
  NoOutbox() : Outbox(0) {}
  void post(std::size_t /*to*/, Letter& /*letter*/) override {
    throw std::logic_error("there is one host");
  }
};

inline void run_alone(QueryStream& stream) {
  stream.input().pin(0);
  if (!stream.pipeline().empty()) {
    PipelineAlone(stream).run();
    return;
  }
  Network network(stream, "sequential");
  NoOutbox out;
  Doorbell room;
  network.read_all(out, room);
}

}  // namespace spb::detail::windows
