// A query's records as CSV lines, for a record type that says which fields it has:
//
//     struct Reading {
//       spb::Time time;
//       int sensor;
//       static constexpr const char* kColumns = "time,sensor";
//       static auto fields(auto& each) { return std::tie(each.time, each.sensor); }
//     };
//
// A field is a number, an enumeration, a string, an array of those, or an object with `text()` and
// either a static `parse(const std::string&)` or a constructor from a std::string_view.
//
// If a record's fields depend on its kind, it has `static constexpr bool kHasKinds = true`, and
// `static void for_each_field(auto& each, auto use)` in place of `fields`, which calls `use` with
// each field in turn.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "spbench/detail/csv_field.hpp"
#include "spbench/records.hpp"

namespace spb::detail {

template <class Record>
concept HasFields = requires(Record& record) {
  Record::kColumns;
  requires requires { Record::fields(record); } || Record::kHasKinds;
};

template <class Record>
void for_each_field(Record& record, auto use) {
  using Plain = std::remove_const_t<Record>;
  if constexpr (requires { Plain::fields(record); }) {
    std::apply([&](auto&&... each) { (use(each), ...); }, Plain::fields(record));
  } else {
    Plain::for_each_field(record, use);
  }
}

template <class Field>
concept IsArray = requires { sizeof(std::tuple_size<Field>); };

/// Appends the text and a comma. A record must stay on one line, so a line end within a text is
/// written as \n or \r, and a backslash is doubled.
inline void append_record_text(std::string& line, std::string_view text) {
  // This loop has no branch, so that it is compiled to vector instructions.
  std::uint8_t is_special = 0;
  for (const char each : text) {
    for (const char special : {',', '"', '\\', '\n', '\r'})
      is_special |= static_cast<std::uint8_t>(each == special);
  }
  if (is_special == 0) {
    line.append(text) += ',';
    return;
  }
  const bool quoted = text.find_first_of(",\"") != std::string_view::npos;
  line.append(quoted ? 1 : 0, '"');
  for (const char each : text) {
    if (each == '\n' || each == '\r') {
      line += each == '\n' ? "\\n" : "\\r";
    } else {
      if (each == '"' || each == '\\') line += each;
      line += each;
    }
  }
  line.append(quoted ? "\"," : ",");
}

/// Appends the field and a comma.
template <class Field>
void append_record_field(std::string& line, const Field& field) {
  if constexpr (std::is_arithmetic_v<Field>) {
    append_csv_field(line, field);
  } else if constexpr (std::is_enum_v<Field>) {
    append_csv_field(line, static_cast<std::underlying_type_t<Field>>(field));
  } else if constexpr (IsArray<Field>) {
    for (const auto& each : field) append_record_field(line, each);
  } else if constexpr (requires { field.text(); }) {
    append_record_field(line, std::string_view(field.text()));
  } else {
    append_record_text(line, field);
  }
}

/// Takes the fields of one line in turn. Throws std::invalid_argument with the cause.
class RecordFields {
 public:
  /// A record's texts point into the line, or into strings that are added to `kept`.
  RecordFields(std::string_view line, std::deque<std::string>& kept)
      : rest_(line),
        kept_(&kept),
        is_plain_(line.find('"') == std::string_view::npos &&
                  line.find('\\') == std::string_view::npos) {}

  template <class Field>
  void take(Field& field) {
    if constexpr (IsArray<Field>) {
      for (auto& each : field) take(each);
    } else if constexpr (std::is_enum_v<Field>) {
      field = static_cast<Field>(number<std::underlying_type_t<Field>>());
    } else if constexpr (std::same_as<Field, bool>) {
      field = number<int>() != 0;
    } else if constexpr (std::is_arithmetic_v<Field>) {
      field = number<Field>();
    } else if constexpr (std::same_as<Field, std::string_view>) {
      field = next();
      if (!is_plain_) field = kept_->emplace_back(plain_text(field));
    } else if constexpr (requires { Field::parse(text()); }) {
      field = Field::parse(text());
    } else {
      field = Field(std::string_view(text()));
    }
  }
  void check_end() const {
    if (!ended_) throw std::invalid_argument("it has too many fields");
  }

 private:
  /// Returns the next field as the line has it, with any quotes.
  std::string_view next() {
    if (ended_) throw std::invalid_argument("it has too few fields");
    std::size_t end = is_plain_ ? std::min(rest_.find(','), rest_.size()) : 0;
    for (bool quoted = false; end < rest_.size() && (quoted || rest_[end] != ','); ++end)
      quoted = quoted != (rest_[end] == '"');
    const std::string_view field = rest_.substr(0, end);
    ended_ = end == rest_.size();
    rest_.remove_prefix(ended_ ? end : end + 1);
    return field;
  }

  template <class Number>
  Number number() {
    const std::string_view field = next();
    Number value{};
    const char* const end = std::to_address(field.end());
    const auto [stop, error] = std::from_chars(std::to_address(field.begin()), end, value);
    if (error != std::errc() || stop != end)
      throw std::invalid_argument(std::string(1, '\'').append(field.substr(0, 40)) +
                                  "' is no number there");
    return value;
  }

  std::string text() { return plain_text(next()); }
  static std::string plain_text(std::string_view field) {
    if (field.size() >= 2 && field.starts_with('"')) field = field.substr(1, field.size() - 2);
    std::string plain;
    for (std::size_t at = 0; at < field.size(); ++at) {
      const bool escaped = field[at] == '\\';
      if ((escaped || field[at] == '"') && at + 1 < field.size()) ++at;
      plain += field[at];
      if (escaped && field[at] == 'n') plain.back() = '\n';
      if (escaped && field[at] == 'r') plain.back() = '\r';
    }
    return plain;
  }

  std::string_view rest_;
  std::deque<std::string>* kept_;
  bool is_plain_;  // The line has no quote and no backslash.
  bool ended_ = false;
};

template <HasFields Record>
class RecordLines final : public LineForm {
 public:
  [[nodiscard]] std::string columns() const override { return Record::kColumns; }

  std::string_view write(const Batch& batch, std::string& lines) const override {
    lines.clear();
    batch.payload<Records<Record>>().for_each_run(
        0, batch.size(), [&](std::span<const Record> records, Time shift) {
          for (const Record& each : records) {
            const Record record = at_time(each, each.time + shift);
            for_each_field(record, [&](const auto& field) { append_record_field(lines, field); });
            lines.back() = '\n';
          }
        });
    return lines;
  }

  void read(std::span<const std::string_view> lines, Batch& batch) const override {
    auto& records = Records<Record>::to_fill(batch);
    const auto kept = std::make_shared<std::deque<std::string>>();
    records.kept.push_back(kept);
    // The records may point into their lines, so all of those are copied in one piece.
    std::string& copy = kept->emplace_back();
    std::size_t size = 0;
    for (const std::string_view line : lines) size += line.size();
    copy.reserve(size);
    for (const std::string_view line : lines) copy += line;
    std::size_t start = 0;
    for (const std::string_view line : lines) {
      try {
        RecordFields fields(std::string_view(copy).substr(start, line.size()), *kept);
        start += line.size();
        for_each_field(records.owned.emplace_back(), [&](auto& field) { fields.take(field); });
        fields.check_end();
      } catch (const std::logic_error& error) {
        throw InputError("the line '" + std::string(line.substr(0, 200)) + "' is no record of " +
                         columns() + ": " + error.what());
      }
    }
  }
};

/// Returns null for a record type that does not declare its fields.
template <class Record>
const LineForm* line_form_of() {
  if constexpr (HasFields<Record>) {
    static const RecordLines<Record> form;
    return &form;
  } else {
    return nullptr;
  }
}

}  // namespace spb::detail
