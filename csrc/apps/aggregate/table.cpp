#include "apps/aggregate/table.hpp"

#include <strings.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "apps/aggregate/timestamp.hpp"

namespace spb::apps::aggregate {
namespace {

constexpr std::array kColumns{"time", "key", "value"};
constexpr int kMaxTitleRows = 50;

bool is_utf8(std::string_view text) {
  int following = 0;
  for (const char each : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(each));
    if ((ones == 1) != (following != 0) || ones > 4) return false;
    following = ones == 1 ? following - 1 : std::max(ones - 1, 0);
  }
  return following == 0;
}

/// Where the values of a file first use one kind of decimal mark, as line numbers.
struct Marks {
  std::uint64_t any = 0;
  std::uint64_t decimal = 0;  // The first line on which the mark cannot be a thousands separator.

  void note(const ParsedDecimal& value, std::uint64_t line) {
    any = any != 0 ? any : line;
    decimal = decimal != 0 || value.may_group ? decimal : line;
  }
};

}  // namespace

Table::Table(const Setup& setup) : rows_(std::make_unique<CsvRows>(setup.input_path)) {
  if (std::ranges::none_of(std::string_view(",;\t|"),
                           [this](char each) { return find_header(each); })) {
    rows_->refuse(
        "there is no header with the columns time, key and value, between commas, semicolons or "
        "tabs",
        1);
  }
  const std::uint64_t records = check_values();
  // The factor of 3 is for vectors, which double as they grow.
  if (setup.in_memory) require_memory(setup.input_path, 3 * records * (sizeof(Record) + 8));
  rewind();
}

bool Table::find_header(char delimiter) {
  rows_->go_to(rows_->start());
  for (int row = 0; row <= kMaxTitleRows; ++row) {
    const std::span<const std::string> fields = rows_->next(delimiter, true);
    std::array<int, 3> counts{};
    for (std::size_t place = 0; place < fields.size(); ++place) {
      const std::size_t first =
          std::min(fields[place].find_first_not_of("# "), fields[place].size());
      for (std::size_t column = 0; column < kColumns.size(); ++column) {
        if (strcasecmp(&fields[place][first], kColumns.at(column)) != 0) continue;
        columns_.at(column) = place;
        ++counts.at(column);
      }
    }
    if (std::ranges::min(counts) == 0) continue;
    if (std::ranges::max(counts) > 1)
      rows_->refuse("two columns have one name, of time, key and value");
    delimiter_ = delimiter;
    for (width_ = fields.size(); fields[width_ - 1].empty();) --width_;
    first_row_ = rows_->place();
    return true;
  }
  return false;
}

std::uint64_t Table::check_values() {
  Marks points;
  Marks commas;
  Marks bare;
  std::uint64_t records = 0;
  for (Record record; read(record) != 0; ++records) {
    Marks& marked = last_value_.mark == '.' ? points : commas;
    (last_value_.mark != 0 ? marked : bare).note(last_value_, rows_->row_line());
    if (last_value_.rounded && first_rounded_line_ == 0) first_rounded_line_ = rows_->row_line();
    if (!is_utf8(record.key.text()))
      rows_->refuse("the key is not in UTF-8. Save the file as CSV in UTF-8");
  }
  if (points.any != 0 && commas.any != 0) {
    rows_->refuse("one value has a point, and another a comma (line " +
                      std::to_string(std::min(points.any, commas.any)) +
                      "). Use one decimal mark, and no thousands separators",
                  std::max(points.any, commas.any));
  }
  // Semicolons come with decimal commas, and the other delimiters with points.
  const Marks& unusual = delimiter_ == ';' ? points : commas;
  if (unusual.any != 0 && unusual.decimal == 0) {
    rows_->refuse(
        "the value's mark may separate thousands or decimals. Remove thousands separators, or "
        "write a fourth decimal",
        unusual.any);
  }
  return records;
}

std::size_t Table::read(Record& record) {
  const std::uint64_t before = rows_->place().offset;
  const std::span<const std::string> fields = rows_->next(delimiter_);
  if (fields.empty()) return 0;
  if (fields.size() > width_ && !std::ranges::all_of(fields.subspan(width_), &std::string::empty)) {
    rows_->refuse(
        "it has more fields than the header. A key or a value with the delimiter in it needs "
        "quotes");
  }
  std::size_t column = 0;
  const auto field = [&](std::size_t wanted) -> const std::string& {
    column = wanted;
    if (columns_.at(column) >= fields.size() || fields[columns_.at(column)].empty()) {
      rows_->refuse(std::string("it has no ") + kColumns.at(column));
    }
    return fields[columns_.at(column)];
  };
  try {
    record.time = parse_time(field(0));
    record.key = Word(field(1));
    last_value_ = parse_decimal(field(2));
    record.value = last_value_.value;
  } catch (const std::invalid_argument& cause) {
    rows_->refuse(std::string("the ") + kColumns.at(column) + " '" + field(column).substr(0, 60) +
                  "' " + cause.what());
  }
  return rows_->place().offset - before;
}

Remarks Table::remarks() const {
  Remarks remarks;
  if (first_rounded_line_ == 0) return remarks;
  remarks.warnings.push_back(
      {.code = "values_rounded",
       .message = "Values were rounded to 15 decimal places, first on line " +
                  std::to_string(first_rounded_line_) + " of " + rows_->path() + "."});
  return remarks;
}

}  // namespace spb::apps::aggregate
