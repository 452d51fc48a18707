// The values of `-param`.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "spbench/errors.hpp"

namespace spb {

/// Every parameter that the registry declares for the benchmark, checked and with its default.
class Params {
 public:
  Params() = default;
  explicit Params(std::map<std::string, std::string> values) : values_(std::move(values)) {}

  /// Returns false for a parameter that has no default, and that the user did not set.
  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }

  [[nodiscard]] const std::string& text(const std::string& name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) throw InputError("the parameter " + name + " has no value");
    return found->second;
  }
  [[nodiscard]] bool flag(const std::string& name) const { return text(name) == "true"; }
  [[nodiscard]] std::int64_t integer(const std::string& name) const {
    return parse<std::int64_t>(name, text(name));
  }
  [[nodiscard]] double number(const std::string& name) const {
    return parse<double>(name, text(name));
  }
  [[nodiscard]] std::vector<std::int64_t> integers(const std::string& name) const {
    return list<std::int64_t>(name);
  }
  [[nodiscard]] std::vector<double> numbers(const std::string& name) const {
    return list<double>(name);
  }

 private:
  template <class T>
  static T parse(const std::string& name, const std::string& text) {
    T value{};
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc{} || stop != end) {
      throw InputError("-param " + name + ": '" + text + "' is not a number of the right kind");
    }
    return value;
  }

  template <class T>
  [[nodiscard]] std::vector<T> list(const std::string& name) const {
    const std::string& all = text(name);
    std::vector<T> values;
    for (std::size_t begin = 0; begin < all.size();) {
      const std::size_t end = std::min(all.find(',', begin), all.size());
      values.push_back(parse<T>(name, all.substr(begin, end - begin)));
      begin = end + 1;
    }
    return values;
  }

  std::map<std::string, std::string> values_;
};

}  // namespace spb
