// A query's results as a CSV table, the same in every locale, and their digest.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "spbench/detail/csv_field.hpp"
#include "spbench/detail/csv_text.hpp"
#include "spbench/detail/rows.hpp"
#include "spbench/output_file.hpp"

namespace spb {

/// A result whose bounds are its own, such as a session. Its time is its last millisecond.
template <class Value>
struct Spanning {
  Time start;
  Value value;
};

/// Each call writes a line for the current window: the window's bounds, and then the given fields.
/// A field is a number, a string, an optional field, or an object with `text()` and `hash()`. Lines
/// are formatted only if the output is kept.
class Lines {
 public:
  template <class... Fields>
  void operator()(const Fields&... fields) {
    std::uint64_t hash = bounds_hash_;
    ((hash = (std::rotl(hash, 23) * 0x9E3779B185EBCA87ULL) + detail::hash_of(fields)), ...);
    digest_ += mix(hash);
    if (!output_.wanted() && !on_line_) return;
    line_.clear();
    append(start_);
    append(end_);
    (append(fields), ...);
    line_.back() = '\n';
    output_.write(line_);
    if (on_line_) on_line_(std::string_view(line_).substr(0, line_.size() - 1));
  }

  [[nodiscard]] Time window_start() const noexcept { return start_; }
  [[nodiscard]] Time window_end() const noexcept { return end_; }

 protected:
  Lines(const Setup& setup, const std::string& columns)
      : output_(setup), on_line_(setup.on_result_line) {
    output_.write("window_start,window_end" + std::string(columns.empty() ? "" : ",") + columns +
                  "\n");
  }
  void begin_window(Time start, Time end) noexcept {
    start_ = start;
    end_ = end;
    bounds_hash_ = mix(static_cast<std::uint64_t>(start)) + static_cast<std::uint64_t>(end);
  }
  std::uint64_t finish() {
    output_.close();
    return digest_;
  }

 private:
  template <class Field>
  void append(const Field& field) {
    detail::append_csv_field(line_, field);
  }

  OutputFile output_;
  std::function<void(std::string_view)> on_line_;
  std::string line_;
  Time start_ = 0;
  Time end_ = 0;
  std::uint64_t bounds_hash_ = 0;
  std::uint64_t digest_ = 0;
};

namespace detail {

Time start_of(const RowHeader& row, const auto& /*result*/) noexcept { return row.at; }
template <class Value>
Time start_of(const RowHeader& /*row*/, const Spanning<Value>& result) noexcept {
  return result.start;
}

template <class Key, class Result, class Write>
class TableSink final : public ResultSink, Lines {
 public:
  TableSink(const Setup& setup, const std::string& columns, Write write)
      : Lines(setup, columns), write_(std::move(write)) {}

  void write(const RowBuffer& results) override {
    Lines& lines = *this;
    for (const auto& row : Rows<Key, Result>::of(results)) {
      begin_window(start_of(row, row.value), row.at + results.length);
      if constexpr (std::same_as<Key, NoKey>) {
        write_(lines, row.value);
      } else {
        write_(lines, row.key, row.value);
      }
    }
  }
  std::uint64_t close() override { return finish(); }

 private:
  Write write_;
};

}  // namespace detail
}  // namespace spb
