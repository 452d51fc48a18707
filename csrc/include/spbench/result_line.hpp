// A chain's results as lines of text, the same in every locale, and their digest.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "spbench/csv_buffer.hpp"
#include "spbench/detail/rows.hpp"
#include "spbench/output_file.hpp"

namespace spb {

/// Lines are formatted only if the output is kept. The digest depends on their order.
class ResultLine {
 public:
  /// Writes a line of a CSV table. A field is a number, a string, an optional field, or an object
  /// with `text()` and `hash()`.
  template <class... Fields>
  void operator()(const Fields&... fields) {
    (add_to_digest(detail::hash_of(fields)), ...);
    if (output_.wanted()) write_row(fields...);
  }

  /// Writes the text as it is, and a line end.
  void text(std::string_view line) {
    add_to_digest(Digest::of(line));
    if (!output_.wanted()) return;
    output_.write(line);
    output_.write(std::string_view("\n"));
  }

 protected:
  ResultLine(const Setup& setup, const std::string& header) : output_(setup) {
    if (!header.empty()) output_.write(header + "\n");
  }
  std::uint64_t finish() {
    output_.close();
    return mix(digest_);
  }

 private:
  [[gnu::noinline]] void write_row(const auto&... fields) {
    line_.clear();
    (append(fields), ...);
    line_.end_line();
    output_.write(line_.view());
  }
  void append(const auto& field) { line_.add(field); }
  void append(char letter) { append(std::string_view(&letter, 1)); }

  void add_to_digest(std::uint64_t hash) noexcept {
    digest_ = (std::rotl(digest_, 23) * 0x9E3779B185EBCA87ULL) + hash + 1;
  }

  OutputFile output_;
  CsvBuffer line_{true};
  std::uint64_t digest_ = 0;
};

}  // namespace spb
