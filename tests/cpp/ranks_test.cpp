// What runs on ranks rest on: messages, and each worker's record of its CPU time.
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "harness/probes/cpu_log.hpp"
#include "spbench/serialise.hpp"

namespace spb::detail {
namespace {

TEST(Unpacker, GivesWhatWasPackedAndNoMore) {
  std::vector<char> message;
  Packer out(message);
  out.value('x');
  out.list(std::vector<double>{1.5, -2});
  out.list(std::string());

  Unpacker in(message);
  std::vector<double> numbers(9);
  std::string text = "stale";
  EXPECT_EQ(in.value<char>(), 'x');
  in.list(numbers);
  in.list(text);
  EXPECT_EQ(numbers, (std::vector<double>{1.5, -2}));
  EXPECT_EQ(text, "");
  EXPECT_TRUE(in.at_end());
  EXPECT_THROW(in.list(text), std::length_error);
}

TEST(CpuLog, KeepsItsSizeAndItsAnswersOverALongRun) {
  constexpr Nanos kSecond = 1'000'000'000;
  CpuLog log;
  // Idle for 100 s, and then half busy for 500 s.
  for (Nanos time = 0; time <= 600 * kSecond; time += kSecond / 1000) {
    const Nanos cpu = time < 100 * kSecond ? 0 : (time - (100 * kSecond)) / 2;
    if (log.wants(time)) log.add({.time = time, .cpu = cpu});
  }
  EXPECT_LE(log.samples().size(), CpuLog::kMaxSamples);
  EXPECT_EQ(cpu_at(log.samples(), -kSecond), 0);
  EXPECT_NEAR(to_seconds(cpu_at(log.samples(), 100 * kSecond)), 0, 0.02);
  EXPECT_NEAR(to_seconds(cpu_at(log.samples(), 300 * kSecond)), 100, 1e-6);
  EXPECT_NEAR(to_seconds(cpu_at(log.samples(), 900 * kSecond)), 250, 0.1);
}

}  // namespace
}  // namespace spb::detail
