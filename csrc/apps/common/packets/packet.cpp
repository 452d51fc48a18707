#include "apps/common/packets/packet.hpp"

#include <arpa/inet.h>
#include <pcap/dlt.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <type_traits>
#include <utility>

#include "spbench/digest.hpp"

namespace spb::apps {
namespace {

using Bytes = std::span<const char>;
using Kind = Packet::Kind;

constexpr std::uint16_t kIpv4 = 0x0800;
constexpr std::uint16_t kIpv6 = 0x86DD;

std::uint8_t byte_at(Bytes bytes, std::size_t at) { return static_cast<std::uint8_t>(bytes[at]); }
std::uint16_t word_at(Bytes bytes, std::size_t at) {
  return static_cast<std::uint16_t>((unsigned{byte_at(bytes, at)} << 8U) | byte_at(bytes, at + 1));
}

struct Link {
  std::size_t header_bytes;
  // The offset of the EtherType. Without one, the IP version gives the type.
  std::optional<std::size_t> type_at;
  bool is_ppp = false;
};

std::optional<Link> link_of(int link_type) {
  switch (link_type) {
    case DLT_EN10MB:
      return Link{.header_bytes = 14, .type_at = 12};
    case DLT_LINUX_SLL:
      return Link{.header_bytes = 16, .type_at = 14};
    case DLT_LINUX_SLL2:
      return Link{.header_bytes = 20, .type_at = 0};
    case DLT_NULL:
    case DLT_LOOP:
      return Link{.header_bytes = 4, .type_at = {}};
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6:
      return Link{.header_bytes = 0, .type_at = {}};
    case DLT_PPP:
    case DLT_PPP_SERIAL:
      return Link{.header_bytes = 0, .type_at = {}, .is_ppp = true};
    case DLT_PPP_WITH_DIR:
      return Link{.header_bytes = 1, .type_at = {}, .is_ppp = true};
    case DLT_PPP_ETHER:
      return Link{.header_bytes = 6, .type_at = {}, .is_ppp = true};
    case DLT_C_HDLC:
      return Link{.header_bytes = 4, .type_at = 2};
    default:
      return std::nullopt;
  }
}

std::uint16_t type_by_version(Bytes bytes) {
  const unsigned version = bytes.empty() ? 0 : unsigned{byte_at(bytes, 0)} >> 4U;
  if (version == 4) return kIpv4;
  return version == 6 ? kIpv6 : 0;
}

/// Skips VLAN tags, MPLS labels and PPPoE headers, and returns the type of what follows. Returns
/// nothing if the frame ends inside one of them.
std::optional<std::uint16_t> skip_tags(std::uint16_t type, Bytes& rest, std::uint16_t& vlan) {
  for (;;) {
    const bool tagged = type == 0x8100 || type == 0x88A8 || type == 0x9100;
    const bool labelled = type == 0x8847 || type == 0x8848;
    const bool pppoe = type == 0x8864;
    if (!tagged && !labelled && !pppoe) return type;
    const std::size_t length = pppoe ? 8 : 4;
    if (rest.size() < length) return std::nullopt;
    const Bytes header = std::exchange(rest, rest.subspan(length));
    if (tagged) {
      vlan = word_at(header, 0) & 0x0FFFU;
      type = word_at(header, 2);
    } else if (pppoe) {
      const std::uint16_t carried = word_at(header, 6);
      type = carried == 0x21 || carried == 0x57 ? type_by_version(rest) : 0;
    } else if ((byte_at(header, 2) & 1U) != 0) {  // This is the last label of the stack.
      type = type_by_version(rest);
    }
  }
}

/// Skips a PPP header, whose address and control bytes may be left out, and whose protocol takes
/// one byte if that is odd. Returns the type of what follows, or nothing if the frame ends too
/// soon.
std::optional<std::uint16_t> skip_ppp(Bytes& rest) {
  if (rest.size() >= 2 && word_at(rest, 0) == 0xFF03) rest = rest.subspan(2);
  if (rest.size() < 2) return std::nullopt;
  const bool is_short = (byte_at(rest, 0) & 1U) != 0;
  const std::uint16_t carried = is_short ? byte_at(rest, 0) : word_at(rest, 0);
  rest = rest.subspan(is_short ? 1 : 2);
  if (carried == 0x21) return kIpv4;
  return carried == 0x57 ? kIpv6 : 0;
}

/// Cuts off the padding beyond the declared length. A network card that does the segmenting leaves
/// a length of 0, and then nothing is cut.
Bytes within(Bytes bytes, std::size_t declared) {
  return declared == 0 ? bytes : bytes.first(std::min(declared, bytes.size()));
}

void set_addresses(Packet& packet, Bytes both) {
  const std::size_t size = both.size() / 2;
  std::memcpy(packet.key.ends[0].address.data(), both.data(), size);
  std::memcpy(packet.key.ends[1].address.data(), both.data() + size, size);
}

// decode_ipv4 and decode_ipv6 leave in `rest` what follows the IP headers.
Kind decode_ipv4(Packet& packet, Bytes& rest) {
  if (rest.size() < 20) return Kind::malformed;
  packet.ip = within(rest, word_at(rest, 2));
  const std::size_t header = std::size_t{byte_at(rest, 0) & 0x0FU} * 4;
  if (header < 20 || header > packet.ip.size()) return Kind::malformed;
  if ((word_at(rest, 6) & 0x1FFFU) != 0) return Kind::fragment;
  packet.key.transport = byte_at(rest, 9);
  set_addresses(packet, rest.subspan(12, 8));
  rest = packet.ip.subspan(header);
  return Kind::of_a_flow;
}

Kind decode_ipv6(Packet& packet, Bytes& rest) {
  constexpr std::uint8_t kFragment = 44;
  constexpr std::uint8_t kAuthentication = 51;
  if (rest.size() < 40) return Kind::malformed;
  packet.ip = within(rest, word_at(rest, 4) == 0 ? 0 : 40U + word_at(rest, 4));
  std::uint8_t next = byte_at(rest, 6);
  set_addresses(packet, rest.subspan(8, 32));
  rest = packet.ip.subspan(40);
  while (next == 0 || next == 43 || next == 60 || next == kFragment || next == kAuthentication) {
    if (rest.size() < 8) return Kind::malformed;
    if (next == kFragment && (word_at(rest, 2) & 0xFFF8U) != 0) return Kind::fragment;
    const std::size_t units = next == kFragment ? 0 : byte_at(rest, 1);
    const std::size_t length = 8 + (units * (next == kAuthentication ? 4 : 8));
    if (rest.size() < length) return Kind::malformed;
    next = byte_at(rest, 0);
    rest = rest.subspan(length);
  }
  packet.key.transport = next;
  return Kind::of_a_flow;
}

Kind decode_transport(Packet& packet, Bytes rest) {
  const bool tcp = packet.key.transport == kTcp;
  if (!tcp && packet.key.transport != kUdp) return Kind::of_a_flow;
  if (rest.size() < (tcp ? 20 : 8)) return Kind::malformed;
  packet.key.ends[0].port = word_at(rest, 0);
  packet.key.ends[1].port = word_at(rest, 2);
  if (!tcp) return Kind::of_a_flow;
  const std::size_t header = (std::size_t{byte_at(rest, 12)} >> 4U) * 4;
  if (header < 20) return Kind::malformed;
  packet.sequence = (std::uint32_t{word_at(rest, 4)} << 16U) | word_at(rest, 6);
  packet.syn = (byte_at(rest, 13) & 2U) != 0;
  packet.payload = rest.subspan(std::min(header, rest.size()));
  return Kind::of_a_flow;
}

Kind decode_headers(Packet& packet, const Link& link) {
  if (packet.frame.size() < link.header_bytes) return Kind::malformed;
  Bytes rest = packet.frame.subspan(link.header_bytes);
  std::optional<std::uint16_t> type = type_by_version(rest);
  if (link.type_at) type = skip_tags(word_at(packet.frame, *link.type_at), rest, packet.key.vlan);
  if (link.is_ppp) type = skip_ppp(rest);
  if (!type) return Kind::malformed;
  if (type != kIpv4 && type != kIpv6) return Kind::not_ip;
  if (type != type_by_version(rest)) return Kind::malformed;
  packet.key.ip_version = type == kIpv4 ? 4 : 6;
  const Kind kind = type == kIpv4 ? decode_ipv4(packet, rest) : decode_ipv6(packet, rest);
  return kind == Kind::of_a_flow ? decode_transport(packet, rest) : kind;
}

}  // namespace

bool knows_link_type(int link_type) noexcept { return link_of(link_type).has_value(); }

void decode(Packet& packet, int link_type) noexcept {
  packet.key = {};
  packet.payload = {};
  packet.syn = false;
  const auto link = link_of(link_type);
  packet.kind = link ? decode_headers(packet, *link) : Kind::not_ip;
  auto& ends = packet.key.ends;
  packet.sender = ends[1] < ends[0] ? 1 : 0;
  if (packet.sender == 1) std::swap(ends[0], ends[1]);
  static_assert(std::has_unique_object_representations_v<FlowKey>);
  packet.hash = Digest::of({reinterpret_cast<const char*>(&packet.key), sizeof packet.key});
}

std::string FlowKey::text_of(std::size_t end) const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(ip_version == 4 ? AF_INET : AF_INET6, ends.at(end).address.data(), text.data(),
            text.size());
  const std::string address = text.data();
  return (ip_version == 4 ? address : "[" + address + "]") + ":" +
         std::to_string(ends.at(end).port);
}

}  // namespace spb::apps
