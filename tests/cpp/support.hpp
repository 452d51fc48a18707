// Seeded random data and temporary files, for tests that need no run.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <string_view>

#include "spbench/batch.hpp"
#include "spbench/errors.hpp"
#include "spbench/pattern.hpp"

namespace spb::detail::testing {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}
  double real(double low, double high) {
    return std::uniform_real_distribution(low, high)(engine_);
  }
  template <class T>
  T between(T low, T high) {
    return std::uniform_int_distribution<T>(low, high)(engine_);
  }
  TimePattern pattern(double most) {
    const double low = between(0, 2) == 0 ? 0 : real(0, most / 2);
    return {.shape = static_cast<Shape>(between(0, 4)),
            .period_s = real(0.05, 2),
            .min = low,
            .max = real(most / 2, most),
            .spike_percent = real(1, 100)};
  }
  template <class List>
  auto one_of(const List& list) {
    return list[between<std::size_t>(0, std::size(list) - 1)];
  }
  std::string text(std::string_view alphabet, std::size_t least, std::size_t most) {
    std::string made(between(least, most), ' ');
    for (char& each : made) each = one_of(alphabet);
    return made;
  }
  /// Overwrites, inserts or removes a few bytes, and sometimes cuts the end off.
  std::string damage(std::string bytes) {
    for (int left = between(1, 3); left != 0 && bytes.size() > 1; --left) {
      const auto at = between<std::size_t>(1, bytes.size() - 1);
      const char byte = between(0, 1) == 0 ? one_of(bytes) : static_cast<char>(between(0, 255));
      bytes.replace(at, between<std::size_t>(0, 1), between<std::size_t>(0, 1), byte);
      if (between(0, 9) == 0) bytes.resize(at);
    }
    return bytes;
  }

 private:
  std::mt19937_64 engine_;
};

/// An empty folder, for as long as this lives.
struct TempFolder : Interface {
  TempFolder() { std::filesystem::create_directories(folder); }
  ~TempFolder() override {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }
  /// Writes a file in the folder, in place of any that was written before, and returns its path.
  [[nodiscard]] std::string write(std::string_view contents) const {
    write_at("input", contents);
    return folder / "input";
  }
  void write_at(const std::filesystem::path& relative, std::string_view contents) const {
    std::filesystem::create_directories((folder / relative).parent_path());
    std::ofstream(folder / relative, std::ios::binary) << contents;
  }
  std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("spbench-test-" + std::to_string(getpid()));
};

/// Returns the message of the `Error` that `action` throws, or an empty string if it throws none.
template <class Error = InputError>
std::string error_of(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

inline ::testing::AssertionResult mentions(const std::string& message, const std::string& words) {
  if (message.find(words) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "'" << message << "' lacks '" << words << "'";
}

}  // namespace spb::detail::testing
