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

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "spbench/csv_buffer.hpp"
#include "spbench/detail/record_fields.hpp"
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

/// Appends the text and a comma. A record must stay on one line, so a line end within a text is
/// written as \n or \r, and a backslash is doubled.
[[gnu::noinline]] inline void append_escaped(CsvBuffer& line, std::string_view text) {
  std::string escaped;
  for (const char each : text) {
    if (each == '\n' || each == '\r') {
      escaped += each == '\n' ? "\\n" : "\\r";
    } else {
      escaped.append(each == '\\' ? 2 : 1, each);
    }
  }
  line.add(escaped);
}

inline void append_record_text(CsvBuffer& line, std::string_view text) {
  if (has_any_of<',', '"', '\\', '\n', '\r'>(text)) [[unlikely]] {
    append_escaped(line, text);
    return;
  }
  line.append(text);
  line.append(",");
}

/// Appends the field and a comma.
template <class Field>
void append_record_field(CsvBuffer& line, const Field& field) {
  if constexpr (std::is_arithmetic_v<Field>) {
    line.add(field);
  } else if constexpr (std::is_enum_v<Field>) {
    line.add(static_cast<std::underlying_type_t<Field>>(field));
  } else if constexpr (IsArray<Field>) {
    for (const auto& each : field) append_record_field(line, each);
  } else if constexpr (requires { field.text(); }) {
    append_record_field(line, std::string_view(field.text()));
  } else {
    append_record_text(line, field);
  }
}

template <HasFields Record>
class RecordLines final : public LineForm {
 public:
  [[nodiscard]] std::string columns() const override { return Record::kColumns; }

  [[gnu::flatten]] std::string_view write(const Batch& batch, CsvBuffer& lines) const override {
    lines.clear();
    batch.payload<Records<Record>>().for_each_run(
        0, batch.size(), [&](std::span<const Record> records, Time shift) {
          for (std::size_t i = 0; i < records.size(); ++i) {
            if (i + kAhead < records.size()) prefetch_texts(records[i + kAhead]);
            const Record record = at_time(records[i], records[i].time + shift);
            for_each_field(record, [&](const auto& field) { append_record_field(lines, field); });
            lines.end_line();
          }
        });
    return lines.view();
  }

  std::size_t read(InputLines& lines, std::size_t most, Batch& batch) const override {
    auto& records = Records<Record>::to_fill(batch);
    records.kept.push_back(lines.owner);
    const std::size_t before = records.owned.size();
    std::shared_ptr<std::deque<std::string>> texts;
    read_plain_lines(lines, before + most, records.owned);
    // Once a line is not plain, the next ones seldom are.
    while (!lines.unread.empty() && records.owned.size() < before + most) {
      if (!texts) records.kept.push_back(texts = std::make_shared<std::deque<std::string>>());
      read_any_line(lines, *texts, records.owned);
    }
    return records.owned.size() - before;
  }

 private:
  static constexpr std::size_t kAhead = 8;
  static void prefetch_texts(const Record& record) {
    for_each_field(record, []<class Field>(const Field& field) {
      if constexpr (std::same_as<Field, std::string_view>) __builtin_prefetch(field.data());
    });
  }

  static_assert(InputLines::kPadding >= FieldEnds::kPadding);

  [[gnu::flatten]] void read_plain_lines(InputLines& lines, std::size_t until,
                                         std::vector<Record>& records) const {
    FieldEnds ends(lines.unread);
    const char* position = lines.unread.data();
    const char* const end = std::to_address(lines.unread.end());
    PlainFields fields(position, ends);
    std::size_t count = records.size();
    lines.taken -= count;
    try {
      for (; position != end && *position != '\n' && count != until; ++count) {
        for_each_field(records.emplace_back(blank_),
                       [&](auto& field) { take_field(fields, field); });
        if (!fields.end_line()) break;
        position = fields.position();
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the line is read again
    }
    if (records.size() != count) records.pop_back();
    lines.taken += count;
    lines.unread = {position, end};
  }

  static void read_any_line(InputLines& lines, std::deque<std::string>& texts,
                            std::vector<Record>& records) {
    std::string_view line = lines.unread.substr(0, lines.unread.find('\n'));
    lines.unread.remove_prefix(line.size() + 1);
    ++lines.taken;
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty() || line == Record::kColumns) return;
    try {
      RecordFields fields(line, texts);
      for_each_field(records.emplace_back(), [&](auto& field) { take_field(fields, field); });
      fields.check_end();
    } catch (const std::logic_error& error) {
      throw InputError("line " + std::to_string(lines.taken) + ", '" +
                       std::string(line.substr(0, 200)) + "', is no record of " + Record::kColumns +
                       ": " + error.what());
    }
  }

  Record blank_{};  // Copying this is quicker than the instruction with which GCC clears a record.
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
