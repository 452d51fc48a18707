// libbz2, with its working memory kept between calls.
#pragma once

#include <bzlib.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "apps/common/buffer.hpp"

namespace spb::apps {

/// Compresses and decompresses. Only one thread at a time may use a Codec.
class Codec {
 public:
  /// Makes one stream at level 9 with work factor 30, which is what `pbzip2 -9` makes of each
  /// piece.
  void compress(std::span<const char> input, Buffer& output);
  /// Returns false unless the input is exactly one valid stream.
  [[nodiscard]] bool decompress(std::span<const char> input, Buffer& output);

 private:
  // libbz2 asks for 7.6 MB at each call. malloc would give fresh pages every time, and the page
  // faults would be measured, so the blocks are reused.
  struct Block {
    Buffer memory;
    bool in_use = false;
  };
  static void* allocate(void* codec, int count, int size) noexcept;
  static void release(void* codec, void* memory) noexcept;
  bz_stream stream_over(std::span<const char> input);

  std::vector<Block> blocks_;
};

}  // namespace spb::apps
