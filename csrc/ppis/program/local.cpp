// The transports that need no broker.
#include "ppis/program/pipe_wire.hpp"
#include "ppis/program/tcp_wire.hpp"

SPB_WIRE(spec) {
  using namespace spb::ppis::program;  // NOLINT(google-build-using-namespace)
  if (spec.transport == "tcp") return std::make_unique<TcpWire>(spec).release();
  if (spec.command.empty()) return std::make_unique<StandardStreams>(spec).release();
  return std::make_unique<PipeWire>(spec).release();
}
