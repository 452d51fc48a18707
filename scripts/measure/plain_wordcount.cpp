// The work of `wordcount` in one loop, with no framework. It prints bytes a second.
// epochs.py builds it, and runs it with a text file and a number of passes.
#include <chrono>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <iterator>
#include <span>
#include <string>
#include <unordered_map>

int main(int argc, char** argv) {
  constexpr std::uint64_t kWindowBytes = 100'000'000;  // a second of records
  const std::span words(argv, static_cast<std::size_t>(argc));
  std::ifstream file(words[1], std::ios::binary);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  const std::uint64_t passes = std::stoull(words[2]);

  const auto start = std::chrono::steady_clock::now();
  std::unordered_map<std::string, std::uint64_t> counts;
  std::string word;
  std::uint64_t bytes = 0;
  std::uint64_t results = 0;
  for (std::uint64_t pass = 0; pass < passes; ++pass) {
    for (const char byte : text) {
      if (static_cast<unsigned char>((static_cast<unsigned char>(byte) | 0x20U) - 'a') < 26) {
        word += static_cast<char>(static_cast<unsigned char>(byte) | 0x20U);
      } else if (!word.empty()) {
        ++counts[word];
        word.clear();
      }
      if (++bytes % kWindowBytes != 0) continue;
      results += counts.size();
      counts.clear();
    }
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << static_cast<double>(bytes) / elapsed.count() << '\n';
  return results + counts.size() != 0 ? 0 : 1;
}
