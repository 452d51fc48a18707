// A hand-written round trip through `cat`: one thread writes a line and reads its answer, at 10,000
// lines a second. It prints the median in microseconds.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <string_view>
#include <thread>
#include <vector>

int main() {
  using Clock = std::chrono::steady_clock;
  std::array<int, 2> input{};
  std::array<int, 2> output{};
  if (pipe(input.data()) != 0 || pipe(output.data()) != 0) return 1;
  if (fork() == 0) {
    dup2(input[0], STDIN_FILENO);
    dup2(output[1], STDOUT_FILENO);
    close(input[1]);
    execlp("cat", "cat", nullptr);
    return 1;
  }
  constexpr std::string_view kLine = "id=12345,678\n";
  std::array<char, 64> answer{};
  std::vector<double> times_us(20'000);
  Clock::time_point due = Clock::now();
  for (double& time_us : times_us) {
    std::this_thread::sleep_until(due += std::chrono::microseconds(100));
    const Clock::time_point start = Clock::now();
    if (write(input[1], kLine.data(), kLine.size()) < 0) return 1;
    if (read(output[0], answer.data(), answer.size()) <= 0) return 1;
    time_us = std::chrono::duration<double, std::micro>(Clock::now() - start).count();
  }
  std::ranges::sort(times_us);
  std::cout << times_us[times_us.size() / 2] << '\n';
}
