// Measures the repository's parser, on a log or on generated lines of one.
#include <cstdint>
#include <logs/parse.hpp>
#include <spbench/chain.hpp>
#include <string>

SPB_APPLICATION(setup) {
  const auto made_up = [](std::uint64_t n) {
    return "GET /page/" + std::to_string(n) + (n % 10 == 0 ? " 404" : " 200");
  };
  return spb::chain::lines(setup, made_up)
      .map("Parse", [](const std::string& line) { return logs::status_of(line); })
      .filter("Failed", [](int status) { return status >= 400; })
      .write();
}
