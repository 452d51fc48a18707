#include "apps/common/packets/pcapng.hpp"

#include <pcap/dlt.h>

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>

namespace spb::apps {
namespace {

constexpr std::uint32_t kSection = 0x0A0D0D0A;
constexpr std::uint32_t kInterface = 1;
constexpr std::uint32_t kOldPacket = 2;
constexpr std::uint32_t kSimplePacket = 3;
constexpr std::uint32_t kEnhancedPacket = 6;
constexpr std::uint32_t kByteOrderMark = 0x1A2B3C4D;
constexpr std::size_t kShortestBlock = 12;
constexpr std::size_t kLongestBlock = std::size_t{128} << 20U;

void require(bool holds, const char* fault) {
  if (!holds) throw std::invalid_argument(fault);
}

/// The highest bit says whether the rest is a power of two or of ten.
std::uint64_t ticks_per_second(std::uint8_t resolution) {
  const unsigned power = resolution & 0x7FU;
  const unsigned base = (resolution & 0x80U) == 0 ? 10 : 2;
  require(power < (base == 2 ? 64U : 20U), "an interface has a time resolution that is too fine");
  std::uint64_t ticks = 1;
  for (unsigned i = 0; i < power; ++i) ticks *= base;
  return ticks;
}

}  // namespace

bool Pcapng::starts(std::FILE* file) {
  std::uint32_t type = 0;
  const bool found = std::fread(&type, sizeof type, 1, file) == 1 && type == kSection;
  return std::fseek(file, 0, SEEK_SET) == 0 && found;
}

std::span<const char> Pcapng::bytes_at(std::size_t at, std::size_t count) const {
  require(at + count <= block_.size(), "a block is shorter than what it holds");
  return std::span(block_).subspan(at, count);
}

template <class Number>
Number Pcapng::number_at(std::size_t at) const {
  std::array<char, sizeof(Number)> bytes{};
  std::ranges::copy(bytes_at(at, bytes.size()), bytes.begin());
  if (is_swapped_) std::ranges::reverse(bytes);
  return std::bit_cast<Number>(bytes);
}

bool Pcapng::read_more(std::size_t count) {
  const std::size_t had = block_.size();
  block_.resize(had + count);
  const std::size_t got = std::fread(block_.data() + had, 1, count, file_);
  require(std::ferror(file_) == 0, "the file cannot be read");
  is_cut_ = got < count && had + got != 0;
  return got == count;
}

/// Returns the block's type, and leaves all of it but its last length in `block_`.
std::optional<std::uint32_t> Pcapng::read_block() {
  block_.clear();
  if (!read_more(kShortestBlock)) return std::nullopt;
  const auto type = number_at<std::uint32_t>(0);
  if (type == kSection) {
    if (number_at<std::uint32_t>(8) != kByteOrderMark) is_swapped_ = !is_swapped_;
    require(number_at<std::uint32_t>(8) == kByteOrderMark, "a section has no byte order mark");
    interfaces_.clear();
  }
  const std::size_t length = number_at<std::uint32_t>(4);
  require(length >= kShortestBlock && length <= kLongestBlock && length % 4 == 0,
          "a block has an impossible length");
  if (!read_more(length - kShortestBlock)) return std::nullopt;
  require(number_at<std::uint32_t>(length - 4) == length, "the two lengths of a block differ");
  block_.resize(length - 4);
  return type;
}

void Pcapng::add_interface() {
  constexpr int kRawInFiles = 101;
  constexpr int kResolution = 9;
  constexpr int kOffset = 14;
  const int link_type = number_at<std::uint16_t>(8);
  Interface added{.link_type = link_type == kRawInFiles ? DLT_RAW : link_type,
                  .snapshot_bytes = number_at<std::uint32_t>(12)};
  for (std::size_t at = 16; at < block_.size() && number_at<std::uint16_t>(at) != 0;) {
    const int option = number_at<std::uint16_t>(at);
    if (option == kResolution)
      added.ticks_per_s = ticks_per_second(number_at<std::uint8_t>(at + 4));
    if (option == kOffset) added.offset_s = number_at<std::int64_t>(at + 4);
    at += 4 + ((std::size_t{number_at<std::uint16_t>(at + 2)} + 3) / 4 * 4);
  }
  interfaces_.push_back(added);
}

const Pcapng::Interface& Pcapng::interface(std::size_t number) const {
  require(number < interfaces_.size(), "a packet is from an interface that is not described");
  return interfaces_[number];
}

CapturedFrame Pcapng::timed_packet(std::size_t interface_number) const {
  __extension__ using Wide = __int128;
  const Interface& from = interface(interface_number);
  const std::uint64_t ticks =
      (std::uint64_t{number_at<std::uint32_t>(12)} << 32U) | number_at<std::uint32_t>(16);
  const Wide time_us =
      (Wide{ticks} * 1'000'000 / from.ticks_per_s) + (Wide{from.offset_s} * 1'000'000);
  const auto captured = number_at<std::uint32_t>(20);
  return {.frame = bytes_at(28, captured),
          .wire_bytes = std::max(captured, number_at<std::uint32_t>(24)),
          .link_type = from.link_type,
          .time_us =
              static_cast<std::int64_t>(std::clamp<Wide>(time_us, 0, 1'000'000'000'000'000'000))};
}

CapturedFrame Pcapng::simple_packet() const {
  const Interface& from = interface(0);
  const auto wire_bytes = number_at<std::uint32_t>(8);
  const std::uint32_t most = from.snapshot_bytes == 0 ? wire_bytes : from.snapshot_bytes;
  return {.frame = bytes_at(12, std::min(wire_bytes, most)),
          .wire_bytes = wire_bytes,
          .link_type = from.link_type,
          .time_us = 0};
}

std::optional<CapturedFrame> Pcapng::next() {
  while (const auto type = read_block()) {
    if (type == kEnhancedPacket) return timed_packet(number_at<std::uint32_t>(8));
    if (type == kOldPacket) return timed_packet(number_at<std::uint16_t>(8));
    if (type == kSimplePacket) return simple_packet();
    if (type == kInterface) add_interface();
  }
  return std::nullopt;
}

}  // namespace spb::apps
