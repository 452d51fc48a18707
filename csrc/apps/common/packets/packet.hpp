// A captured frame, and what its headers say.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "apps/common/buffer.hpp"

namespace spb::apps {

/// Identifies a flow. The lesser end comes first, so both directions have the same key.
struct FlowKey {
  struct End {
    std::array<std::uint8_t, 16> address{};
    std::uint16_t port = 0;
    auto operator<=>(const End&) const = default;
  };
  std::array<End, 2> ends{};
  std::uint16_t vlan = 0;
  std::uint8_t transport = 0;
  std::uint8_t ip_version = 0;

  bool operator==(const FlowKey&) const = default;
  [[nodiscard]] std::string text_of(std::size_t end) const;
};

inline constexpr std::uint8_t kTcp = 6;
inline constexpr std::uint8_t kUdp = 17;

struct Packet {
  enum class Kind : std::uint8_t {
    of_a_flow,
    fragment,  // A fragment after the first, which has no ports.
    not_ip,
    malformed,  // This includes a packet that is cut off inside its headers.
  };

  std::span<const char> frame;  // This points into `buffer`, or into the loaded capture.
  Buffer buffer;
  std::uint32_t wire_bytes = 0;
  std::uint64_t number = 0;   // The packet's position in the stream, from 1.
  std::uint64_t time_ms = 0;  // The capture time, which never goes back.

  Kind kind = Kind::not_ip;
  FlowKey key;
  std::uint64_t hash = 0;
  std::size_t sender = 0;  // The index of the sender in `key.ends`.
  std::span<const char> ip;
  // These three members are set only for TCP.
  std::span<const char> payload;
  std::uint32_t sequence = 0;
  bool syn = false;
};

/// `link_type` is one of libpcap's DLT_ numbers.
[[nodiscard]] bool knows_link_type(int link_type) noexcept;
/// Sets every member of the packet after `time_ms`, from its frame.
void decode(Packet& packet, int link_type) noexcept;

}  // namespace spb::apps
