// The rows of a CSV file, read a piece at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/common/input_file.hpp"

namespace spb::apps::aggregate {

class CsvRows {
 public:
  struct Place {
    std::uint64_t offset = 0;
    std::uint64_t line = 1;
  };

  explicit CsvRows(const std::string& path);

  /// Returns the next row that is not blank, or an empty span at the end of the file. The span is
  /// valid until the next call. Spaces around a field are dropped, unless they are inside its
  /// quotes. Faulty quoting throws InputError, unless `lenient` is set.
  std::span<const std::string> next(char delimiter, bool lenient = false);

  [[nodiscard]] Place start() const noexcept { return start_; }
  [[nodiscard]] Place place() const noexcept {
    return {.offset = piece_offset_ + at_, .line = line_};
  }
  [[nodiscard]] std::uint64_t row_line() const noexcept { return row_line_; }
  void go_to(Place place);

  /// Throws an InputError that names the file and `line`, or for 0 the line of the last row read.
  [[noreturn]] void refuse(const std::string& cause, std::uint64_t line = 0) const;
  [[nodiscard]] const std::string& path() const noexcept { return file_.path(); }

 private:
  static constexpr int kEnd = -1;
  int peek() {
    return at_ != piece_.size() || load() ? static_cast<unsigned char>(piece_[at_]) : kEnd;
  }
  bool load();
  bool take_line_end();
  void read_field(std::string& field, char delimiter, bool lenient);
  void read_quoted(std::string& field, bool lenient);
  void add(std::string& field);

  InputFile file_;
  Buffer buffer_;
  std::span<const char> piece_;
  std::uint64_t piece_offset_ = 0;
  std::size_t at_ = 0;
  std::uint64_t line_ = 1;
  std::uint64_t row_line_ = 1;
  Place start_;
  std::vector<std::string> fields_;
};

}  // namespace spb::apps::aggregate
