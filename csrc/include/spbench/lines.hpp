// A query's results as a CSV table, the same in every locale, and their digest.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "spbench/csv_buffer.hpp"
#include "spbench/detail/csv_text.hpp"
#include "spbench/detail/merged_rows.hpp"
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
    if (has_digest_) {
      std::uint64_t hash =
          mix(static_cast<std::uint64_t>(start_)) + static_cast<std::uint64_t>(end_);
      ((hash = (std::rotl(hash, 23) * 0x9E3779B185EBCA87ULL) + detail::hash_of(fields)), ...);
      digest_ += mix(hash);
    }
    if (!has_text_) return;
    if (bounds_.size() == 0) bounds_.add(start_).add(end_);
    text_.append(bounds_.view());
    (text_.add(fields), ...);
    text_.end_line();
    if (text_.size() >= flush_at_) flush();
  }

  [[nodiscard]] Time window_start() const noexcept { return start_; }
  [[nodiscard]] Time window_end() const noexcept { return end_; }

 protected:
  Lines(const Setup& setup, const std::string& columns)
      : output_(setup),
        on_lines_(setup.on_result_lines),
        has_text_(output_.wanted() || on_lines_),
        has_digest_(setup.needs_digest),
        text_(!on_lines_) {
    output_.write("window_start,window_end" + std::string(columns.empty() ? "" : ",") + columns +
                  "\n");
  }
  void begin_window(Time start, Time end) noexcept {
    if (start != start_ || end != end_) bounds_.clear();
    start_ = start;
    end_ = end;
  }
  [[gnu::noinline]] void flush() {
    put(text_.view());
    text_.clear();
  }
  std::uint64_t finish() {
    flush();
    output_.close();
    return digest_;
  }

  /// Calls `write` with lines of their own, which end in `out`. Any thread may call this.
  void format_into(FormattedResults& out, auto write) const {
    Lines own(has_text_, has_digest_, text_.guards_formulas());
    write(own, [&own](Time start, Time end) { own.begin_window(start, end); });
    out.lines = own.text_.view();
    out.digest = own.digest_;
  }
  void add_formatted(const FormattedResults& results) {
    digest_ += results.digest;
    put(results.lines);
  }

 private:
  Lines(bool has_text, bool has_digest, bool guards_formulas)
      : output_("", false),
        has_text_(has_text),
        has_digest_(has_digest),
        flush_at_(SIZE_MAX),
        text_(guards_formulas) {}

  void put(std::string_view lines) {
    if (lines.empty()) return;
    output_.write(lines);
    if (on_lines_) on_lines_(lines);
  }

  OutputFile output_;
  std::function<void(std::string_view)> on_lines_;
  bool has_text_;
  bool has_digest_;
  std::size_t flush_at_ = 1U << 18U;
  CsvBuffer text_;
  CsvBuffer bounds_;
  Time start_ = 0;
  Time end_ = 0;
  std::uint64_t digest_ = 0;
};

namespace detail {

Time start_of(const RowHeader& row, const auto& /*result*/) noexcept { return row.at; }
template <class Value>
Time start_of(const RowHeader& /*row*/, const Spanning<Value>& result) noexcept {
  return result.start;
}

/// With `kFormatsAhead`, several threads may call `Write` at once.
template <class Key, class Result, class Write, bool kFormatsAhead = false>
class TableSink final : public ResultSink, Lines {  // NOLINT(misc-multiple-inheritance)
 public:
  TableSink(const Setup& setup, const std::string& columns, Write function)
      : Lines(setup, columns), write_(std::move(function)) {}

  void write(const RowBuffer& results) override {
    for (const auto& row : Rows<Key, Result>::of(results)) {
      begin_window(start_of(row, row.value), row.at + results.length);
      write_row(write_, *this, row);
    }
    flush();
  }
  std::uint64_t close() override { return finish(); }

  [[nodiscard]] bool formats_ahead() const noexcept override { return kFormatsAhead; }
  void format([[maybe_unused]] const SortedShare& share,
              [[maybe_unused]] FormattedResults& out) const override {
    if constexpr (kFormatsAhead) {
      Write own = write_;
      format_into(out, [&](Lines& lines, auto begin) {
        for_each_merged<Key, Result>(share, [&](const Row<Key, Result>& row, Time length) {
          if (out.windows.empty() || out.windows.back().end != row.at + length)
            out.windows.push_back({.end = row.at + length, .results = 0});
          ++out.windows.back().results;
          begin(start_of(row, row.value), row.at + length);
          write_row(own, lines, row);
        });
      });
    }
  }
  void write_formatted(const FormattedResults& results) override { add_formatted(results); }

 private:
  static void write_row(Write& function, Lines& lines, const Row<Key, Result>& row) {
    if constexpr (std::same_as<Key, NoKey>) {
      function(lines, row.value);
    } else {
      function(lines, row.key, row.value);
    }
  }

  Write write_;
};

}  // namespace detail
}  // namespace spb
