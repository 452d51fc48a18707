// Frames that are cut or garbled, and segments in any order.
#include <pcap/dlt.h>

#include <set>

#include "apps/common/packets/packet.hpp"
#include "apps/malware/direction.hpp"
#include "support.hpp"

namespace spb::detail::testing {
namespace {

// AddressSanitizer checks the reads, since each frame has a block of just its size.
TEST(Packet, NoFrameLeadsOutsideItself) {
  constexpr std::array kHeaderBytes{0x00, 0x00, 0x00, 0x06, 0x08, 0x11, 0x2C, 0x45,
                                    0x50, 0x60, 0x81, 0x86, 0xDD, 0x88, 0x47};
  Random random(1);
  std::set<apps::Packet::Kind> kinds;
  int with_payload = 0;
  for (int round = 0; round < 30'000; ++round) {
    std::vector<char> frame(random.between<std::size_t>(0, 90));
    for (char& each : frame)
      each = static_cast<char>(
          kHeaderBytes.at(random.between<std::size_t>(0, kHeaderBytes.size() - 1)));
    apps::Packet packet;
    packet.frame = frame;
    apps::decode(packet, std::array{DLT_EN10MB, DLT_RAW, DLT_LINUX_SLL2}.at(
                             random.between<std::size_t>(0, 2)));
    kinds.insert(packet.kind);
    if (packet.payload.empty()) continue;
    ++with_payload;
    ASSERT_GE(packet.payload.data(), frame.data());
    ASSERT_LE(packet.payload.data() + packet.payload.size(), frame.data() + frame.size());
  }
  EXPECT_EQ(kinds.size(), 4U);
  EXPECT_GT(with_payload, 0);  // Otherwise the bounds above were never checked.
}

std::size_t count_across(std::string_view text, std::string_view wanted, std::size_t offset = 0) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(wanted, at)) != std::string::npos; ++at) {
    count += offset == 0 || (at < offset && at + wanted.size() > offset) ? 1U : 0U;
  }
  return count;
}

TEST(Direction, FindsEachMatchOnceHoweverTheSegmentsCome) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    Random random(seed);
    const auto letters = [&](std::size_t size) {
      std::string text(size, 'a');
      for (char& each : text) each = static_cast<char>('a' + random.between(0, 1));
      return text;
    };
    const std::string text = letters(120);
    const std::string wanted = letters(random.between<std::size_t>(1, 6));
    std::vector<std::string_view> segments;
    for (std::size_t at = 0; at < text.size(); at += segments.back().size()) {
      segments.push_back(std::string_view(text).substr(at, random.between<std::size_t>(1, 12)));
    }
    for (int resent = 0; resent < 5; ++resent) {  // and some span others
      segments.push_back(std::string_view(text).substr(random.between<std::size_t>(0, 119),
                                                       random.between<std::size_t>(1, 40)));
    }
    std::ranges::shuffle(segments, std::mt19937_64(seed));

    const std::uint32_t first = 0xFFFF'FFFFU - random.between(0U, 200U);
    apps::malware::Direction direction;
    std::size_t found = 0;
    for (const std::string_view segment : segments) {
      apps::malware::ScanInput scan_input;
      direction.add(first + static_cast<std::uint32_t>(segment.data() - text.data()), false,
                    segment, 5, scan_input);
      for (const auto fresh : scan_input.fresh)
        found += count_across({fresh.data(), fresh.size()}, wanted);
      for (const auto& boundary : scan_input.boundaries())
        found += count_across(boundary.text, wanted, boundary.offset);
    }
    ASSERT_EQ(found, count_across(text, wanted)) << seed;
  }
}

}  // namespace
}  // namespace spb::detail::testing
