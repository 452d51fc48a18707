// Descriptors that never block, so that no wait outlasts a request to stop.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "harness/programs/wire.hpp"
#include "spbench/errors.hpp"
#include "spbench/file_descriptor.hpp"

namespace spb::ppis::program {

using detail::Wire;
using detail::WireSpec;

inline constexpr int kPollMs = 25;

[[noreturn]] inline void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

inline bool wait_for(int descriptor, std::int16_t events, int timeout_ms = kPollMs) {
  pollfd wanted{.fd = descriptor, .events = events, .revents = 0};
  return poll(&wanted, 1, timeout_ms) > 0;
}

inline void never_block(int descriptor) {
  fcntl(descriptor, F_SETFL,
        static_cast<unsigned>(fcntl(descriptor, F_GETFL)) | unsigned{O_NONBLOCK});
}

class Pipe {
  static std::array<int, 2> make() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
    return ends;
  }
  explicit Pipe(std::array<int, 2> ends) : read_end(ends[0]), write_end(ends[1]) {}

 public:
  Pipe() : Pipe(make()) {}

  FileDescriptor read_end;
  FileDescriptor write_end;
};

/// Reads a descriptor, and gives whole lines.
class LineBuffer {
 public:
  static constexpr std::size_t kLongestLine = 16U << 20U;

  /// Reads once. Call it only when the descriptor is readable. A last line without an end gets one.
  Wire::Received read(int descriptor) {
    const std::size_t kept = size_ - given_;
    if (kept > kLongestLine) throw WrongOutput("the program wrote a line of more than 16 MB");
    char* const bytes = buffer_with_rest(kept);
    size_ = kept;
    given_ = 0;
    const ssize_t count = ::read(descriptor, bytes + size_, kReadBytes);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return {};
    if (count <= 0) {
      was_reset_ = count < 0;
      if (size_ != 0) bytes[size_++] = '\n';
      given_ = size_;
    } else {
      const std::string_view fresh(bytes + size_, static_cast<std::size_t>(count));
      if (const std::size_t last = fresh.rfind('\n'); last != std::string_view::npos)
        given_ = size_ + last + 1;
      size_ += fresh.size();
    }
    return {.lines = {bytes, given_}, .ended = count <= 0, .owner = buffers_.front()};
  }

  /// Whether the other end of a socket was closed with data that it had not read.
  [[nodiscard]] bool was_reset() const noexcept { return was_reset_; }

 private:
  static constexpr std::size_t kReadBytes = 1U << 18U;

  using Buffer = std::shared_ptr<std::vector<char>>;

  /// Puts first a buffer that no caller holds, and starts it with the line that is not yet whole.
  char* buffer_with_rest(std::size_t rest) {
    auto unheld = std::ranges::find(buffers_, 1, &Buffer::use_count);
    if (unheld == buffers_.end())
      unheld = buffers_.insert(unheld, std::make_shared<std::vector<char>>());
    std::vector<char>& bytes = **unheld;
    const std::size_t needed = rest + kReadBytes + Wire::kPadding;
    if (bytes.size() < needed) bytes.resize(needed + rest + 4096);
    if (rest != 0) std::memmove(bytes.data(), buffers_.front()->data() + given_, rest);
    std::iter_swap(unheld, buffers_.begin());
    return bytes.data();
  }

  std::vector<Buffer> buffers_;
  std::size_t size_ = 0;
  std::size_t given_ = 0;  // The last call returned this many of the bytes.
  bool was_reset_ = false;
};

}  // namespace spb::ppis::program
