// bzip2's own check, for `-test-result`.
#pragma once

#include <bzlib.h>

#include <cstdint>
#include <new>
#include <span>

#include "apps/common/buffer.hpp"
#include "spbench/digest.hpp"
#include "spbench/errors.hpp"

namespace spb::apps {

/// Decodes bzip2 data from front to back as `bzip2 -d` does, knowing nothing of items or pieces.
class PlainDecoder {
 public:
  PlainDecoder() = default;
  PlainDecoder(const PlainDecoder&) = delete;
  PlainDecoder& operator=(const PlainDecoder&) = delete;
  ~PlainDecoder() {
    if (in_stream_) BZ2_bzDecompressEnd(&stream_);
  }

  /// Throws WrongOutput if the bytes do not continue valid data.
  void add(std::span<const char> bytes) {
    stream_.next_in = const_cast<char*>(bytes.data());  // libbz2 does not write to its input.
    stream_.avail_in = static_cast<unsigned>(bytes.size());
    for (bool full = false; stream_.avail_in != 0 || full;) {
      if (!in_stream_ && BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
      in_stream_ = true;
      stream_.next_out = decoded_.data();
      stream_.avail_out = static_cast<unsigned>(decoded_.size());
      const int status = BZ2_bzDecompress(&stream_);
      if (status != BZ_OK && status != BZ_STREAM_END)
        throw WrongOutput("the bzip2 data does not decode");
      digest_.add(std::span(decoded_).first(decoded_.size() - stream_.avail_out));
      full = status == BZ_OK && stream_.avail_out == 0;
      if (status == BZ_STREAM_END) {
        BZ2_bzDecompressEnd(&stream_);
        in_stream_ = false;
      }
    }
  }

  /// The digest of all that was decoded.
  [[nodiscard]] std::uint64_t digest() const noexcept { return digest_.value(); }

 private:
  bz_stream stream_{};
  bool in_stream_ = false;
  Buffer decoded_ = Buffer(65536);
  Digest digest_;
};

}  // namespace spb::apps
