// nDPI, which names a flow's protocol from its first packets.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "apps/common/packets/packet.hpp"
#include "spbench/application.hpp"

struct ndpi_detection_module_struct;
struct ndpi_flow_struct;  // NOLINT(readability-identifier-naming)

namespace spb::apps {

/// What is known of one flow.
struct Detection {
  struct Free {
    void operator()(ndpi_flow_struct* state) const noexcept;
  };
  std::unique_ptr<ndpi_flow_struct, Free> state;  // nDPI's state is freed once the flow is settled.
  std::uint32_t packets = 0;
  std::uint16_t protocol = 0;  // The most specific protocol found, or 0 for unknown.
  bool is_http = false;        // The protocol is HTTP, or is carried over HTTP.
  bool settled = false;
};

/// Only one thread at a time may use a Detector.
class Detector {
 public:
  Detector();

  /// Gives the packet to nDPI, unless the flow's protocol is settled already.
  void examine(Detection& flow, const Packet& packet) {
    if (!flow.settled) look_at(flow, packet);
  }
  /// Fixes the protocol of a flow that has ended. If nDPI has not recognised the protocol, it is
  /// guessed from ports and addresses.
  void settle(Detection& flow);
  [[nodiscard]] std::string name_of(std::uint16_t protocol) const;
  /// Warns if this build of nDPI keeps its caches, whatever detector.cpp does.
  static void add_remarks(Remarks& remarks);

 private:
  void look_at(Detection& flow, const Packet& packet);

  std::unique_ptr<ndpi_detection_module_struct, void (*)(ndpi_detection_module_struct*)> module_;
};

}  // namespace spb::apps
