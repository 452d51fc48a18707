// An application's input file, on disk or loaded for `-in-memory`.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <system_error>

#include "apps/common/buffer.hpp"
#include "spbench/errors.hpp"
#include "spbench/file_descriptor.hpp"
#include "spbench/memory.hpp"

namespace spb::apps {

/// Every fault is an InputError that names the file.
class InputFile {
 public:
  InputFile(const std::string& path, bool in_memory)
      : path_(path), file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    struct stat status{};
    if (file_.get() < 0 || fstat(file_.get(), &status) != 0) fail_with_errno();
    size_ = static_cast<std::uint64_t>(status.st_size);
    if (size_ == 0) throw InputError("the input " + path + " is empty");
    if (!in_memory) return;
    require_memory(path, size_);
    loaded_ = read(0, size_, contents_);
  }

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  /// Returns the bytes at `offset`. They are a view of the file if it is loaded, and are otherwise
  /// read into `buffer`.
  std::span<const char> read(std::uint64_t offset, std::size_t length, Buffer& buffer) const {
    if (!loaded_.empty()) return loaded_.subspan(offset, length);
    buffer.resize(length);
    for (std::size_t done = 0; done < length;) {
      const ssize_t got = pread(file_.get(), buffer.data() + done, length - done,
                                static_cast<off_t>(offset + done));
      if (got == 0) throw InputError("the input " + path_ + " got shorter while it was being read");
      if (got < 0 && errno != EINTR) fail_with_errno();
      if (got > 0) done += static_cast<std::size_t>(got);
    }
    return buffer;
  }

 private:
  [[noreturn]] void fail_with_errno() const {
    throw InputError("cannot read the input " + path_ + ": " +
                     std::generic_category().message(errno));
  }

  std::string path_;
  FileDescriptor file_;
  std::uint64_t size_ = 0;
  Buffer contents_;
  std::span<const char> loaded_;
};

}  // namespace spb::apps
