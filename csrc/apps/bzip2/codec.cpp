#include "apps/bzip2/codec.hpp"

#include <algorithm>
#include <new>
#include <stdexcept>
#include <string>

namespace spb::apps {
namespace {

void check_start(int status) {
  if (status == BZ_MEM_ERROR) throw std::bad_alloc();
  if (status != BZ_OK) throw std::runtime_error("libbz2 returned " + std::to_string(status));
}

using StreamGuard = std::unique_ptr<bz_stream, int (*)(bz_stream*)>;

}  // namespace

void* Codec::allocate(void* codec, int count, int size) noexcept {
  std::vector<Block>& blocks = static_cast<Codec*>(codec)->blocks_;
  const std::size_t bytes = static_cast<std::size_t>(count) * static_cast<std::size_t>(size);
  try {
    auto block = std::ranges::find_if(
        blocks, [&](const Block& each) { return !each.in_use && each.memory.size() == bytes; });
    if (block == blocks.end()) block = blocks.insert(block, {.memory = Buffer(bytes)});
    block->in_use = true;
    return block->memory.data();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void Codec::release(void* codec, void* memory) noexcept {
  for (Block& block : static_cast<Codec*>(codec)->blocks_) {
    if (block.memory.data() == memory) block.in_use = false;
  }
}

bz_stream Codec::stream_over(std::span<const char> input) {
  bz_stream stream{};
  stream.next_in = const_cast<char*>(input.data());  // libbz2 does not write to its input.
  stream.avail_in = static_cast<unsigned>(input.size());
  stream.bzalloc = allocate;
  stream.bzfree = release;
  stream.opaque = this;
  return stream;
}

void Codec::compress(std::span<const char> input, Buffer& output) {
  bz_stream stream = stream_over(input);
  check_start(BZ2_bzCompressInit(&stream, 9, 0, 30));
  const StreamGuard guard(&stream, BZ2_bzCompressEnd);
  output.resize(input.size() + (input.size() / 100) + 601);  // libbz2's manual gives this bound.
  stream.next_out = output.data();
  stream.avail_out = static_cast<unsigned>(output.size());
  if (const int status = BZ2_bzCompress(&stream, BZ_FINISH); status != BZ_STREAM_END) {
    throw std::runtime_error("libbz2 returned " + std::to_string(status));
  }
  output.resize(output.size() - stream.avail_out);
}

bool Codec::decompress(std::span<const char> input, Buffer& output) {
  bz_stream stream = stream_over(input);
  check_start(BZ2_bzDecompressInit(&stream, 0, 0));
  const StreamGuard guard(&stream, BZ2_bzDecompressEnd);
  output.resize(std::max<std::size_t>(output.capacity(), std::size_t{1} << 20U));
  for (std::size_t done = 0;; output.resize(output.size() * 2)) {
    stream.next_out = output.data() + done;
    stream.avail_out = static_cast<unsigned>(output.size() - done);
    const int status = BZ2_bzDecompress(&stream);
    done = output.size() - stream.avail_out;
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    if (status != BZ_OK || stream.avail_out != 0) {
      output.resize(done);
      return status == BZ_STREAM_END && stream.avail_in == 0;
    }
  }
}

}  // namespace spb::apps
