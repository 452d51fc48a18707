#include "apps/common/packets/detector.hpp"

#include <ndpi_api.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "apps/common/packets/interposition.hpp"
#include "spbench/errors.hpp"

// nDPI remembers hosts from one flow to the next, and each worker would have its own such caches. A
// flow's protocol would then depend on which other flows share its worker, and so on -nthreads.
// This plug-in comes first in the search for nDPI's symbols, so these two functions replace nDPI's
// and make every look-up a miss.
extern "C" {
SPB_EXPORT u_int8_t ndpi_lru_find_cache(ndpi_lru_cache* /*c*/, u_int32_t /*key*/,
                                        u_int16_t* /*value*/, u_int8_t /*clean_key_when_found*/) {
  return 0;
}
SPB_EXPORT int cache_remove(void* /*cache*/, void* /*item*/, std::uint32_t /*size*/) {
  constexpr int kNotFound = 3;
  return kNotFound;
}
}

namespace spb::apps {
namespace {

// These are the limits of nDPI's example reader, which produced nDPI's expected results.
constexpr std::uint32_t kMaxTcpPackets = 80;
constexpr std::uint32_t kMaxOtherPackets = 24;

void note(Detection& flow, const ndpi_protocol& found) {
  flow.protocol = found.app_protocol;
  for (const std::uint16_t each : {found.master_protocol, found.app_protocol}) {
    flow.is_http = flow.is_http || each == NDPI_PROTOCOL_HTTP || each == NDPI_PROTOCOL_HTTP_PROXY;
  }
}

}  // namespace

void Detection::Free::operator()(ndpi_flow_struct* state) const noexcept { ndpi_free_flow(state); }

Detector::Detector()
    : module_(ndpi_init_detection_module(ndpi_no_prefs), ndpi_exit_detection_module) {
  if (!module_) throw std::bad_alloc();
  NDPI_PROTOCOL_BITMASK all;
  NDPI_BITMASK_SET_ALL(all);
  ndpi_set_protocol_detection_bitmask2(module_.get(), &all);
  ndpi_finalize_initialization(module_.get());
}

void Detector::look_at(Detection& flow, const Packet& packet) {
  if (!flow.state) {
    const std::size_t bytes = ndpi_detection_get_sizeof_ndpi_flow_struct();
    flow.state.reset(static_cast<ndpi_flow_struct*>(ndpi_calloc(1, bytes)));
    if (!flow.state) throw std::bad_alloc();
  }
  const auto length = static_cast<std::uint16_t>(std::min<std::size_t>(packet.ip.size(), 0xFFFF));
  note(flow, ndpi_detection_process_packet(module_.get(), flow.state.get(),
                                           reinterpret_cast<const unsigned char*>(packet.ip.data()),
                                           length, packet.time_ms + 1));
  const bool enough =
      ++flow.packets > (packet.key.transport == kTcp ? kMaxTcpPackets : kMaxOtherPackets);
  // Later packets may still name the service behind a known protocol, as a certificate does.
  const bool known = flow.protocol != NDPI_PROTOCOL_UNKNOWN;
  if (!enough && (!known || ndpi_extra_dissection_possible(module_.get(), flow.state.get()) != 0))
    return;
  flow.settled = known;
  settle(flow);
}

void Detector::settle(Detection& flow) {
  if (!flow.settled && flow.state) {
    std::uint8_t guessed = 0;
    note(flow, ndpi_detection_giveup(module_.get(), flow.state.get(), 1, &guessed));
  }
  flow.settled = true;
  flow.state.reset();
}

void Detector::add_remarks(Remarks& remarks) {
  if (looks_up_symbol(ndpi_revision(), "ndpi_lru_find_cache")) return;
  remarks.warnings.push_back(
      {.code = "ndpi_caches_active",
       .message = "This nDPI was linked with -Bsymbolic, so its caches cannot be turned off, and a "
                  "flow's protocol may depend on -nthreads. Build nDPI 4.2 without that flag, and "
                  "put it on CMAKE_PREFIX_PATH."});
}

std::string Detector::name_of(std::uint16_t protocol) const {
  return ndpi_get_proto_name(module_.get(), protocol);
}

}  // namespace spb::apps
