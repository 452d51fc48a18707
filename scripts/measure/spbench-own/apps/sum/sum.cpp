// A sum of integers for each of 100 integer keys, which is the work that WindFlow is measured on.
#include <cstdint>
#include <spbench/query.hpp>
#include <utility>

namespace {

struct Record {
  spb::Time time;
  std::uint64_t key;
  std::uint64_t value;
};

}  // namespace

SPB_APPLICATION(setup) {
  auto records = spb::generate(setup, 1'000'000, [&](std::uint64_t position) {
    const std::uint64_t random = spb::mix(spb::mix(setup.seed) + position);
    return Record{.time = 0, .key = random % 100, .value = spb::mix(random) % 1000};
  });
  const auto add = [](std::uint64_t& sum, std::uint64_t more) { sum += more; };
  return spb::from(setup, std::move(records))
      .key_by([](const Record& record) { return record.key; },
              [](const Record& record) { return record.value; })
      .window()
      .fold(std::uint64_t{0}, add)
      .combine(add)
      .write("key,sum",
             [](spb::Lines& line, std::uint64_t key, std::uint64_t sum) { line(key, sum); });
}
