// The .bz2 splitter on damaged files, chiefly for the sanitizers. tests/test_bzip2.py has the rest.
#include "apps/bzip2/pieces.hpp"

#include <bzlib.h>

#include <filesystem>
#include <fstream>

#include "apps/bzip2/codec.hpp"
#include "support.hpp"

namespace spb::detail::testing {
namespace {

/// Empty if the file is refused.
std::optional<std::string> decode_in_pieces(const std::string& contents) {
  const std::string path = ::testing::TempDir() + "spbench-pieces-" + std::to_string(getpid());
  std::ofstream(path, std::ios::binary) << contents;
  const apps::InputFile file(path, false);
  std::filesystem::remove(path);
  apps::Codec codec;
  apps::Buffer buffer;
  apps::Buffer scratch;
  apps::Buffer output;
  std::string text;
  try {
    for (const apps::Piece& piece : apps::find_pieces(file)) {
      const auto bytes = file.read(piece.offset(), piece.length(), buffer);
      if (!codec.decompress(apps::as_stream(piece, bytes, scratch), output)) return std::nullopt;
      text.append(output.data(), output.size());
    }
  } catch (const InputError&) {
    return std::nullopt;
  }
  return text;
}

TEST(Pieces, ADamagedFileIsRefusedOrStillGivesTheRightText) {
  Random random(3);
  std::string text;
  while (text.size() < 420'000)
    text += "line " + std::to_string(text.size() % 997) + " of five blocks\n";
  std::string packed(text.size(), '\0');
  auto size = static_cast<unsigned>(packed.size());
  ASSERT_EQ(BZ2_bzBuffToBuffCompress(packed.data(), &size, text.data(),
                                     static_cast<unsigned>(text.size()), 1, 0, 0),
            BZ_OK);
  packed.resize(size);
  ASSERT_EQ(decode_in_pieces(packed), text);

  for (int trial = 0; trial < 60; ++trial) {
    const std::size_t near_end = packed.size() - random.between<std::size_t>(1, 14);
    const std::size_t at =
        trial % 3 == 0 ? near_end : random.between<std::size_t>(1, trial % 3 == 1 ? 20 : near_end);
    EXPECT_EQ(decode_in_pieces(packed.substr(0, at)), std::nullopt) << at;
    std::string flipped = packed;
    flipped[at] =
        static_cast<char>(static_cast<unsigned char>(flipped[at]) ^ (1U << random.between(0U, 7U)));
    EXPECT_TRUE(decode_in_pieces(flipped).value_or(text) == text) << at;
  }
}

}  // namespace
}  // namespace spb::detail::testing
