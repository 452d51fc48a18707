// An application's output: written at once, deferred for `-in-memory`, or not kept.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "spbench/application.hpp"
#include "spbench/detail/descriptor.hpp"

namespace spb {

/// Throws std::system_error if the file cannot be written.
class OutputFile {
 public:
  explicit OutputFile(const Setup& setup) : OutputFile(setup.output_path, setup.in_memory) {}
  OutputFile(const std::string& path, bool deferred)
      : wanted_(!path.empty()),
        deferred_(deferred),
        file_(wanted_ ? ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1) {
    if (wanted_ && file_.get() < 0) fail();
  }

  [[nodiscard]] bool wanted() const noexcept { return wanted_; }

  void write(std::span<const char> bytes) {
    if (!wanted_) return;
    if (chunks_.empty() || chunks_.back().size() + bytes.size() > chunks_.back().capacity()) {
      if (!deferred_) flush();
      if (!deferred_ && bytes.size() >= kChunk) {
        put(bytes);
        return;
      }
      // The output is a list of chunks, because growing one block would copy all the output so far.
      chunks_.emplace_back().reserve(std::max(bytes.size(), kChunk));
    }
    chunks_.back().insert(chunks_.back().end(), bytes.begin(), bytes.end());
  }

  void close() {
    flush();
    if (!file_.close()) fail();
  }

 private:
  static constexpr std::size_t kChunk = 65536;

  [[noreturn]] static void fail() {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }

  void flush() {
    for (; !chunks_.empty(); chunks_.pop_front()) put(chunks_.front());
  }

  void put(std::span<const char> bytes) {
    while (!bytes.empty()) {
      const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) fail();
      if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
    }
  }

  bool wanted_;
  bool deferred_;
  FileDescriptor file_;
  std::deque<std::vector<char>> chunks_;
};

}  // namespace spb
