// One field of a line of results.
#pragma once

#include <array>
#include <charconv>
#include <string>
#include <type_traits>

#include "spbench/csv_text.hpp"

namespace spb::detail {

/// Appends the field and a comma.
template <class Field>
void append_csv_field(std::string& line, const Field& field) {
  if constexpr (std::is_arithmetic_v<Field>) {
    std::array<char, 48> text{};
    line.append(text.data(), std::to_chars(text.begin(), text.end(), +field).ptr);
  } else if constexpr (requires { field.has_value(); }) {
    if (field) {
      append_csv_field(line, *field);
      return;
    }
  } else if constexpr (requires { field.text(); }) {
    append_csv_text(line, field.text());
  } else {
    append_csv_text(line, field);
  }
  line += ',';
}

}  // namespace spb::detail
