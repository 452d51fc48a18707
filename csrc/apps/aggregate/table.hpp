// A user's CSV file of times, keys and values, as people save it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "apps/aggregate/csv_rows.hpp"
#include "apps/aggregate/decimal.hpp"
#include "spbench/application.hpp"
#include "spbench/windows.hpp"
#include "spbench/word.hpp"

namespace spb::apps::aggregate {

struct Record {
  Time time = 0;
  Word key;
  Decimal value;

  static constexpr const char* kColumns = "time,key,value";
  static auto fields(auto& each) { return std::tie(each.time, each.key, each.value); }
};

/// A reader for spb::read_records. Every fault in the file is an InputError that names its line.
class Table {
 public:
  /// The constructor reads the whole file once, because one value may change what another means.
  explicit Table(const Setup& setup);

  std::size_t read(Record& record);
  void rewind() { rows_->go_to(first_row_); }
  [[nodiscard]] Remarks remarks() const;

 private:
  bool find_header(char delimiter);
  std::uint64_t check_values();

  std::unique_ptr<CsvRows> rows_;
  char delimiter_ = ',';
  std::array<std::size_t, 3> columns_{};  // The indices of the time, key and value columns.
  std::size_t width_ = 0;
  CsvRows::Place first_row_;
  ParsedDecimal last_value_;
  std::uint64_t first_rounded_line_ = 0;
};

}  // namespace spb::apps::aggregate
