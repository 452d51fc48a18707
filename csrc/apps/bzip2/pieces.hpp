// Cuts a .bz2 file into pieces that decompress independently.
//
// A stream is "BZh" and a level, then blocks, then a trailer. A block starts with a 48-bit mark and
// its CRC, and the trailer is another mark and a combination of those CRCs. Only a stream's start
// is aligned to a byte, and nothing says how long a block is.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "apps/common/buffer.hpp"
#include "apps/common/input_file.hpp"

namespace spb::apps {

/// A stretch of the input that makes one item.
struct Piece {
  std::uint64_t first_bit = 0;
  std::uint64_t end_bit = 0;
  std::uint32_t bytes = 0;  // The piece's share of the file. The shares cover all its streams.
  char level = 0;           // The stream's level if the piece is a bare block, and otherwise 0.

  [[nodiscard]] std::uint64_t offset() const noexcept { return first_bit / 8; }
  [[nodiscard]] std::size_t length() const noexcept { return ((end_bit + 7) / 8) - offset(); }
};

/// A stream of up to two blocks is one piece, so an item that was compressed is one item again
/// (900,000 bytes can be a little more than a block holds). In a longer stream, each block is a
/// piece. Throws InputError if the file is not bzip2, is cut short or has a damaged structure.
std::vector<Piece> find_pieces(const InputFile& file);

/// Returns a valid stream that holds the piece: either `bytes` itself, or a stream that is built
/// around a bare block in `scratch`.
std::span<const char> as_stream(const Piece& piece, std::span<const char> bytes, Buffer& scratch);

[[noreturn]] void refuse_corrupt(const InputFile& file, std::uint64_t offset);

}  // namespace spb::apps
