#include "apps/aggregate/timestamp.hpp"

#include <charconv>
#include <chrono>
#include <stdexcept>

namespace spb::apps::aggregate {
namespace {

[[noreturn]] void refuse_time() {
  throw std::invalid_argument(
      "is neither whole milliseconds nor a time such as 2024-12-31T23:59:59.5Z");
}

class IsoText {
 public:
  explicit IsoText(std::string_view text) : rest_(text) {}

  Time milliseconds() {
    const int year = number(4, 9999);
    skip("-");
    const auto month = static_cast<unsigned>(number(2, 12));
    skip("-");
    const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                           std::chrono::day(static_cast<unsigned>(number(2, 31)))};
    if (!date.ok()) throw std::invalid_argument("is a day that the calendar does not have");
    Time time = std::chrono::sys_days(date).time_since_epoch().count() * Time{86'400'000};
    if (skip("Tt ")) {
      time += clock();
      time -= offset();
    }
    if (!rest_.empty()) refuse_time();
    return time;
  }

 private:
  bool skip(std::string_view any) {
    if (rest_.empty() || any.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }
  [[nodiscard]] bool at_digit() const {
    return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9';
  }

  int number(int digits, int most) {
    int value = 0;
    for (; digits != 0; --digits, rest_.remove_prefix(1)) {
      if (!at_digit()) refuse_time();
      value = (value * 10) + (rest_.front() - '0');
    }
    if (value > most) refuse_time();
    return value;
  }
  bool has_part() { return skip(":") || at_digit(); }

  Time clock() {
    Time time = number(2, 23) * Time{3'600'000};
    if (!has_part()) return time;
    time += number(2, 59) * Time{60'000};
    if (!has_part()) return time;
    time += number(2, 60) * Time{1000};
    if (!skip(".,")) return time;
    time += number(1, 9) * Time{100};
    for (Time unit = 10; at_digit(); unit /= 10) time += number(1, 9) * unit;
    return time;
  }

  Time offset() {
    skip(" ");
    if (rest_ == "UTC") rest_ = {};
    if (rest_.empty() || skip("Zz")) return 0;
    const Time sign = rest_.front() == '-' ? -1 : 1;
    if (!skip("+-")) refuse_time();
    const Time hours = number(2, 23);
    return sign * ((hours * 60) + (has_part() ? number(2, 59) : 0)) * 60'000;
  }

  std::string_view rest_;
};

}  // namespace

Time parse_time(std::string_view text) {
  Time time = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), time);
  const std::string_view rest = text.substr(static_cast<std::size_t>(stop - text.data()));
  if (error == std::errc::invalid_argument) refuse_time();
  if (!rest.empty() && rest != ".0" && rest != ",0") return IsoText(text).milliseconds();
  if (error != std::errc{} || time <= -kMaxTime || time >= kMaxTime)
    throw std::invalid_argument("is beyond 2^62");
  return time;
}

}  // namespace spb::apps::aggregate
