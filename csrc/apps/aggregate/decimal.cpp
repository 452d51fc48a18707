#include "apps/aggregate/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace spb::apps::aggregate {
namespace {

constexpr int kMaxWholeDigits = 20;

bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::string_view take_digits(std::string_view& text) {
  const auto count = static_cast<std::size_t>(
      std::ranges::find_if(text, [](char each) { return each < '0' || each > '9'; }) -
      text.begin());
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

[[noreturn]] void refuse_number() { throw std::invalid_argument("it is not a plain number"); }

std::int64_t take_exponent(std::string_view& text) {
  if (!text.starts_with('e') && !text.starts_with('E')) return 0;
  text.remove_prefix(1);
  const bool negative = take_sign(text);
  const std::string_view digits = take_digits(text);
  std::int16_t exponent = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), exponent).ec != std::errc{})
    refuse_number();
  return negative ? -exponent : exponent;
}

}  // namespace

std::string Decimal::text() const {
  const Bits size = units < 0 ? -static_cast<Bits>(units) : static_cast<Bits>(units);
  const auto padded = [](Bits part) {
    return std::to_string(static_cast<std::uint64_t>(part + kOne)).substr(1);
  };
  const Bits whole = size / kOne;
  std::string text = units < 0 ? "-" : "";
  if (whole < kOne) {
    text += std::to_string(static_cast<std::uint64_t>(whole));
  } else {
    text += std::to_string(static_cast<std::uint64_t>(whole / kOne)) + padded(whole % kOne);
  }
  if (size == whole * kOne) return text;
  text += '.' + padded(size - (whole * kOne));
  return text.erase(text.find_last_not_of('0') + 1);
}

Decimal Decimal::parse(std::string_view text) {
  const bool negative = take_sign(text);
  const std::string_view whole = take_digits(text);
  if (text.starts_with('.')) text.remove_prefix(1);
  const std::string_view fraction = take_digits(text);
  // `power` is one more than the power of ten of the next digit.
  std::int64_t power = std::ssize(whole) + take_exponent(text);
  if (!text.empty() || whole.size() + fraction.size() == 0) refuse_number();

  Units units = 0;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (--power >= kMaxWholeDigits && digit != '0')
        throw std::invalid_argument("it is 10^20 or more");
      if (power >= -Decimal::kPlaces) {
        units = (units * 10) + (digit - '0');
      } else {
        units += power == -Decimal::kPlaces - 1 && digit >= '5' ? 1 : 0;
      }
    }
  }
  for (; units != 0 && power > -Decimal::kPlaces; --power) units *= 10;
  return {negative ? -units : units};
}

}  // namespace spb::apps::aggregate
