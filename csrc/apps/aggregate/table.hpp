// The records of a CSV file in the plain form, into which the user's table is turned before a run.
#pragma once

#include <charconv>
#include <cstddef>
#include <stdexcept>
#include <string_view>
#include <tuple>

#include "apps/aggregate/decimal.hpp"
#include "spbench/line_reader.hpp"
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

/// A reader for spb::read_records.
class Table {
 public:
  explicit Table(const Setup& setup) : rows_(setup, {"time", "key", "value"}) {
    // Loaded records are larger than their lines, and their vectors double as they grow.
    if (setup.in_memory)
      require_memory(setup.input_path, 8 * std::filesystem::file_size(setup.input_path));
  }

  std::size_t read(Record& record) {
    if (rows_.at_end()) return 0;
    const std::size_t bytes = rows_.read();
    const std::string_view time = rows_.text(0);
    const char* const end = std::to_address(time.end());
    if (const auto read = std::from_chars(std::to_address(time.begin()), end, record.time);
        read.ec != std::errc() || read.ptr != end)
      rows_.reject(0, "it is not whole milliseconds");
    record.key = Word(rows_.text(1));
    try {
      record.value = Decimal::parse(rows_.text(2));
    } catch (const std::invalid_argument& cause) {
      rows_.reject(2, cause.what());
    }
    return bytes;
  }
  void rewind() { rows_.rewind(); }

 private:
  CsvReader rows_;
};

}  // namespace spb::apps::aggregate
