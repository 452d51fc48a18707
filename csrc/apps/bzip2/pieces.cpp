#include "apps/bzip2/pieces.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "apps/bzip2/codec.hpp"

namespace spb::apps {
namespace {

constexpr std::uint64_t kBlockMark = 0x314159265359;
constexpr std::uint64_t kEndMark = 0x177245385090;
constexpr unsigned kMarkBits = 48;
constexpr unsigned kTrailerBits = kMarkBits + 32;
// A block has at most 900,001 symbols of at most 20 bits each. The rest is room for its tables.
constexpr std::uint64_t kMaxBlockBits = 19'000'000;

/// Reads up to 57 bits, most significant first. Bits past the end read as 0.
std::uint64_t bits_at(std::span<const char> bytes, std::uint64_t first, unsigned count) noexcept {
  std::uint64_t word = 0;
  for (std::size_t i = first / 8; i < (first / 8) + 8; ++i) {
    word = (word << 8U) | (i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0U);
  }
  return (word << (first % 8)) >> (64 - count);
}

/// A position that holds the bits of a block mark or an end mark. Compressed data can hold the same
/// bits, by chance or by design.
struct Mark {
  std::uint64_t bit;
  std::uint32_t crc;
  bool ends_stream;
};

std::vector<Mark> find_marks(const InputFile& file) {
  // At any of its 8 alignments, a mark fills the two bytes after its first. This table gives the
  // alignments that each pair of bytes allows, and few pairs allow any.
  std::vector<std::uint8_t> shifts(65536);
  for (unsigned shift = 0; shift < 8; ++shift) {
    for (const std::uint64_t mark : {kBlockMark, kEndMark}) {
      shifts[(mark >> (24 + shift)) & 0xFFFFU] |= static_cast<std::uint8_t>(1U << shift);
    }
  }
  constexpr std::uint64_t kChunk = 1U << 20U;
  std::vector<Mark> marks;
  Buffer buffer;
  for (std::uint64_t offset = 0; offset < file.size(); offset += kChunk) {
    const auto bytes = file.read(offset, std::min(kChunk + 16, file.size() - offset), buffer);
    for (std::size_t i = 0; i < kChunk && i + 2 < bytes.size(); ++i) {
      const unsigned pair = (unsigned{static_cast<unsigned char>(bytes[i + 1])} << 8U) |
                            static_cast<unsigned char>(bytes[i + 2]);
      for (unsigned left = shifts[pair]; left != 0; left &= left - 1) {
        const std::uint64_t bit = (8 * i) + static_cast<unsigned>(std::countr_zero(left));
        const std::uint64_t found = bits_at(bytes, bit, kMarkBits);
        if ((found != kBlockMark && found != kEndMark) || bit + kTrailerBits > 8 * bytes.size())
          continue;
        marks.push_back({.bit = (8 * offset) + bit,
                         .crc = static_cast<std::uint32_t>(bits_at(bytes, bit + kMarkBits, 32)),
                         .ends_stream = found == kEndMark});
      }
    }
  }
  return marks;
}

/// The marks of one stream: those of its blocks, and then that of its trailer.
using StreamMarks = std::vector<Mark>;

bool crcs_combine(const StreamMarks& marks) noexcept {
  std::uint32_t combined = 0;
  for (std::size_t i = 0; i + 1 < marks.size(); ++i)
    combined = std::rotl(combined, 1) ^ marks[i].crc;
  return combined == marks.back().crc;
}

class Splitter {
 public:
  explicit Splitter(const InputFile& file) : file_(&file) {}

  std::vector<Piece> split() {
    // This check comes before the scan, so that another kind of file is refused at once.
    level_at(0);
    marks_ = find_marks(*file_);
    for (std::uint64_t offset = 0; has_stream_at(offset);) offset = add_stream(offset);
    return std::move(pieces_);
  }

 private:
  using Cursor = std::vector<Mark>::const_iterator;

  /// As in bzip2 itself, what follows a stream is passed over unless it starts as another stream.
  bool has_stream_at(std::uint64_t offset) {
    return offset < file_->size() && level_at(offset) != 0;
  }

  /// Returns 0 if there is no stream's header at the offset.
  char level_at(std::uint64_t offset) {
    const auto bytes =
        file_->read(offset, std::min<std::uint64_t>(4, file_->size() - offset), buffer_);
    const std::string_view header(bytes.data(), bytes.size());
    if (std::string_view("BZh").starts_with(header)) refuse_truncated();
    if (header.starts_with("BZh") && header[3] >= '1' && header[3] <= '9') return header[3];
    if (offset == 0) {
      throw InputError("the input " + file_->path() +
                       " is not a bzip2 file. Without -d, it is compressed.");
    }
    return 0;
  }

  [[noreturn]] void refuse_truncated() const {
    throw InputError("the input " + file_->path() +
                     " is truncated or corrupt: its last bzip2 stream has no end.");
  }

  /// Returns the offset after the stream.
  std::uint64_t add_stream(std::uint64_t offset) {
    const char level = level_at(offset);
    const auto first =
        std::ranges::lower_bound(std::as_const(marks_), 8 * (offset + 4), {}, &Mark::bit);
    const auto trailer = std::find_if(first, marks_.cend(), [](Mark m) { return m.ends_stream; });
    if (trailer == marks_.end()) refuse_truncated();
    if (first->bit != 8 * (offset + 4)) refuse_corrupt(*file_, offset);

    // If the CRCs combine, every mark is real. Only otherwise are blocks decoded, to tell real
    // marks from false ones.
    StreamMarks marks(first, trailer + 1);
    if (!crcs_combine(marks)) marks = decode_to_find_marks(first, level);
    if (!crcs_combine(marks)) refuse_corrupt(*file_, marks.back().bit / 8);
    for (std::size_t i = 0; i + 1 < marks.size(); ++i) {
      if (marks[i + 1].bit - marks[i].bit > kMaxBlockBits) refuse_corrupt(*file_, marks[i].bit / 8);
    }

    const std::uint64_t end = (marks.back().bit + kTrailerBits + 7) / 8;
    if (marks.size() <= 3) {
      pieces_.push_back({.first_bit = 8 * offset,
                         .end_bit = 8 * end,
                         .bytes = static_cast<std::uint32_t>(end - offset)});
      return end;
    }
    for (std::size_t i = 0; i + 1 < marks.size(); ++i) {
      const std::uint64_t next = i + 2 == marks.size() ? end : marks[i + 1].bit / 8;
      pieces_.push_back({.first_bit = marks[i].bit,
                         .end_bit = marks[i + 1].bit,
                         .bytes = static_cast<std::uint32_t>(next - offset),
                         .level = level});
      offset = next;
    }
    return end;
  }

  StreamMarks decode_to_find_marks(Cursor block, char level) {
    StreamMarks real{*block};
    while (!block->ends_stream) {
      auto next = block + 1;
      for (;; ++next) {
        if (next == marks_.end() || next->bit - block->bit > kMaxBlockBits) {
          refuse_corrupt(*file_, block->bit / 8);
        }
        const Piece piece{.first_bit = block->bit, .end_bit = next->bit, .level = level};
        const auto bytes = file_->read(piece.offset(), piece.length(), buffer_);
        if (codec_.decompress(as_stream(piece, bytes, scratch_), decoded_)) break;
      }
      real.push_back(*(block = next));
    }
    return real;
  }

  const InputFile* file_;
  std::vector<Mark> marks_;
  std::vector<Piece> pieces_;
  Codec codec_;
  Buffer buffer_, scratch_, decoded_;
};

}  // namespace

std::vector<Piece> find_pieces(const InputFile& file) { return Splitter(file).split(); }

std::span<const char> as_stream(const Piece& piece, std::span<const char> bytes, Buffer& scratch) {
  if (piece.level == 0) return bytes;
  const auto shift = static_cast<unsigned>(piece.first_bit % 8);
  const std::size_t whole = (piece.end_bit - piece.first_bit) / 8;
  const auto odd = static_cast<unsigned>((piece.end_bit - piece.first_bit) % 8);
  scratch.resize(4 + whole + ((odd + kTrailerBits + 7) / 8));
  char* out = std::ranges::copy(std::array{'B', 'Z', 'h', piece.level}, scratch.data()).out;

  const std::size_t paired = std::min(whole, bytes.size() - 1);
  for (std::size_t i = 0; i < paired; ++i) {
    const unsigned pair = (unsigned{static_cast<unsigned char>(bytes[i])} << 8U) |
                          static_cast<unsigned char>(bytes[i + 1]);
    out[i] = static_cast<char>(pair >> (8 - shift));
  }
  if (paired < whole) out[paired] = bytes[paired];  // The block is aligned to bytes at both ends.
  out += whole;

  // The stream ends with the block's last bits and a trailer. The combined CRC of a single block is
  // the block's own CRC.
  __extension__ unsigned __int128 tail = bits_at(bytes, shift + (8 * whole), 8) >> (8 - odd);
  tail = (((tail << kMarkBits) | kEndMark) << 32U) | bits_at(bytes, shift + kMarkBits, 32);
  tail <<= 128 - (odd + kTrailerBits);
  for (; out != scratch.data() + scratch.size(); tail <<= 8U)
    *out++ = static_cast<char>(tail >> 120U);
  return scratch;
}

void refuse_corrupt(const InputFile& file, std::uint64_t offset) {
  throw InputError("the input " + file.path() + " is corrupt: the bzip2 data from byte " +
                   std::to_string(offset) + " on does not decode.");
}

}  // namespace spb::apps
