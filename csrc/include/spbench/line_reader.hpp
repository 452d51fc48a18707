// The lines of an application's input file, and its records if it is a CSV file.
#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spbench/application.hpp"
#include "spbench/memory.hpp"

namespace spb {

/// Reads from the disk, or from memory under `-in-memory`. A line ends in LF or CRLF, and the last
/// line needs no end. Every fault is an InputError that names the file.
class LineReader {
 public:
  explicit LineReader(const Setup& setup)
      : path_(setup.input_path), file_(path_, std::ios::binary), in_memory_(setup.in_memory) {
    if (!file_) fail();
    if (in_memory_) require_memory(path_, std::filesystem::file_size(path_));
    buffer_.resize(in_memory_ ? std::filesystem::file_size(path_) : kBufferBytes);
    fill();
    if (unread_.starts_with("\xFF\xFE") || unread_.starts_with("\xFE\xFF"))
      throw InputError("the input " + path_ + " is UTF-16. Save it as UTF-8.");
    const std::string_view first = unread_.substr(0, unread_.find_last_not_of('\r'));
    if (first.find('\n') == std::string_view::npos && first.find('\r') != std::string_view::npos)
      throw InputError("the lines of " + path_ + " end in CR alone. Save it with LF or CRLF.");
    start_ = unread_.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    rewind();
  }

  [[nodiscard]] bool at_end() { return unread_.empty() && (in_memory_ || !fill()); }
  /// Reads the next line without its end, and returns the bytes that it took in the file.
  std::size_t read(std::string& line) {
    ++number_;
    const std::size_t end = unread_.find('\n');
    if (end == std::string_view::npos || end == 0) [[unlikely]] {
      return read_in_pieces(line);
    }
    line.clear();
    line.append(unread_.substr(0, end - (unread_[end - 1] == '\r' ? 1 : 0)));
    unread_.remove_prefix(end + 1);
    return end + 1;
  }
  void rewind() {
    number_ = 0;
    if (in_memory_) {
      unread_ = std::string_view(buffer_.data(), buffer_.size()).substr(start_);
      return;
    }
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(start_));
    unread_ = {};
  }

  /// The number of the line that was read last, from 1.
  [[nodiscard]] std::uint64_t line_number() const noexcept { return number_; }
  [[nodiscard]] const std::string& path() const noexcept { return path_; }

 private:
  static constexpr std::size_t kBufferBytes = 1U << 16U;

  [[noreturn, gnu::noinline]] void fail() const {
    throw InputError("cannot read the input " + path_);
  }

  /// Reads the next part of the file into the buffer. Returns false at the end of the file.
  [[gnu::noinline]] bool fill() {
    if (file_.read(buffer_.data(), static_cast<std::streamsize>(buffer_.size())).bad()) fail();
    unread_ = {buffer_.data(), static_cast<std::size_t>(file_.gcount())};
    return !unread_.empty();
  }

  /// Reads a line that is empty, that has no end, or that goes on past the buffer.
  [[gnu::noinline]] std::size_t read_in_pieces(std::string& line) {
    if (at_end()) fail();
    for (line.clear(); !line.ends_with('\n') && !at_end();) {
      const std::size_t length = std::min(unread_.find('\n'), unread_.size() - 1) + 1;
      line += unread_.substr(0, length);
      unread_.remove_prefix(length);
    }
    const std::size_t bytes = line.size();
    if (line.ends_with('\n')) line.pop_back();
    if (line.ends_with('\r')) line.pop_back();
    return bytes;
  }

  std::string path_;
  std::ifstream file_;
  bool in_memory_;
  std::vector<char> buffer_;
  std::string_view unread_;  // This is the part of the buffer that no line has taken yet.
  std::size_t start_ = 0;
  std::uint64_t number_ = 0;
};

/// Reads chosen columns of a CSV file that has a header. Fields are separated by commas, semicolons
/// or tabs, and may be quoted. Names match in any letter case, and blank lines are passed over.
class CsvReader {
 public:
  CsvReader(const Setup& setup, std::vector<std::string> columns)
      : lines_(setup), names_(std::move(columns)) {
    rewind();
  }

  [[nodiscard]] bool at_end() const noexcept { return next_.empty(); }
  /// Moves to the next record, and returns the bytes that it took in the file.
  std::size_t read() {
    line_number_ = lines_.line_number();
    split();
    if (fields_.size() != width_) {
      fail("it has " + std::to_string(fields_.size()) + " fields, and the header has " +
           std::to_string(width_));
    }
    const std::size_t bytes = bytes_;
    look_ahead();
    return bytes;
  }
  void rewind() {
    lines_.rewind();
    look_ahead();
    line_number_ = lines_.line_number();
    separator_ = std::ranges::max({',', ';', '\t'}, {},
                                  [&](char each) { return std::ranges::count(next_, each); });
    split();
    find_columns();
    look_ahead();
  }

  /// `column` is a place in the constructor's list. The view is valid until the next read.
  [[nodiscard]] std::string_view text(std::size_t column) const {
    const std::string& field = fields_[places_.at(column)];
    if (field.empty()) reject(column, "it is empty");
    return field;
  }
  /// Where fields are separated by semicolons, a number may have a decimal comma.
  [[nodiscard]] double number(std::size_t column) const {
    std::string digits(text(column).substr(text(column).starts_with('+') ? 1 : 0));
    if (separator_ == ';') std::ranges::replace(digits, ',', '.');
    double value = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, value);
    if (error != std::errc{} || stop != end || !std::isfinite(value))
      reject(column, "it is not a plain number");
    return value;
  }
  /// Throws an InputError that names the file, the line, the column and its value.
  [[noreturn]] void reject(std::size_t column, const std::string& cause) const {
    fail(names_[column] + " '" + fields_[places_[column]].substr(0, 60) + "': " + cause);
  }

 private:
  static constexpr std::string_view kBlank = " \t\r";

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(lines_.path() + ", line " + std::to_string(line_number_) + ": " + cause);
  }

  /// A spreadsheet saves an empty row as a line of separators.
  void look_ahead() {
    for (bytes_ = 0; !lines_.at_end();) {
      bytes_ += lines_.read(next_);
      if (next_.find_first_not_of(" \t,;") != std::string::npos) return;
    }
    next_.clear();
  }

  void split() {
    fields_.clear();
    for (std::size_t at = 0; at <= next_.size(); ++at) {
      std::string& field = fields_.emplace_back();
      at = std::min(next_.find_first_not_of(' ', at), next_.size());
      if (at < next_.size() && next_[at] == '"') at = read_quoted(at + 1, field);
      const std::size_t end = std::min(next_.find(separator_, at), next_.size());
      const std::string_view rest = std::string_view(next_).substr(at, end - at);
      field += rest.substr(0, rest.find_last_not_of(kBlank) + 1);
      at = end;
    }
  }

  /// Returns the place after the closing quote. The field may go on over several lines.
  std::size_t read_quoted(std::size_t at, std::string& field) {
    constexpr std::size_t kLongestField = 1'000'000;
    for (;;) {
      const std::size_t quote = next_.find('"', at);
      field.append(next_, at, quote - at);
      if (quote == std::string::npos) {
        if (lines_.at_end() || field.size() > kLongestField) fail("a quote is never closed");
        field += '\n';
        bytes_ += lines_.read(next_);
        at = 0;
      } else if (quote + 1 < next_.size() && next_[quote + 1] == '"') {
        field += '"';
        at = quote + 2;
      } else {
        return quote + 1;
      }
    }
  }

  void find_columns() {
    const auto lower = [](char each) { return std::tolower(static_cast<unsigned char>(each)); };
    width_ = fields_.size();
    places_.clear();
    for (const std::string& name : names_) {
      const auto matches = [&](const std::string& each) {
        return std::ranges::equal(each, name, {}, lower, lower);
      };
      if (const auto count = std::ranges::count_if(fields_, matches); count != 1) {
        std::string cause = count == 0 ? "the header has no" : "the header has more than one";
        cause.append(" column ").append(name).append(". The first line must name the columns ");
        for (const std::string& each : names_) cause.append(each).append(", ");
        fail(cause.substr(0, cause.size() - 2));
      }
      const auto found = std::ranges::find_if(fields_, matches);
      places_.push_back(static_cast<std::size_t>(found - fields_.begin()));
    }
  }

  LineReader lines_;
  std::vector<std::string> names_;
  std::vector<std::size_t> places_;
  std::size_t width_ = 0;
  char separator_ = ',';
  std::string next_;       // This is the first line of the next record, or empty at the end.
  std::size_t bytes_ = 0;  // The next record takes this much of the file.
  std::uint64_t line_number_ = 0;
  std::vector<std::string> fields_;
};

}  // namespace spb
