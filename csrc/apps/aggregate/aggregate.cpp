// The count, sum, minimum and maximum of each key's values in each window.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "apps/aggregate/table.hpp"
#include "apps/common/zipf.hpp"
#include "spbench/query.hpp"

namespace spb::apps::aggregate {
namespace {

constexpr Decimal::Units kMaxUnits = ~Decimal::Bits{0} >> 1U;

struct Totals {
  Decimal sum;
  Decimal min{kMaxUnits / 2};
  Decimal max{-kMaxUnits / 2};
  std::uint64_t count = 0;
};

[[gnu::always_inline]] inline void merge(Totals& totals, const Totals& more) {
  totals.sum += more.sum;
  totals.min.lower_to(more.min);
  totals.max.raise_to(more.max);
  totals.count += more.count;
}

void write_totals(Lines& line, const Word& key, const Totals& totals) {
  const Decimal::Units largest = std::max(totals.max.units, -totals.min.units);
  if (largest > INT64_MAX && largest > kMaxUnits / totals.count) {
    throw InputError("a sum for the key " + std::string(key.text()) +
                     " may pass 10^23, which cannot be kept exact");
  }
  line(key, totals.count, totals.sum, totals.min, totals.max);
}

std::unique_ptr<RecordSource<Record>> make_source(const Setup& setup) {
  if (!setup.input_path.empty()) return read_records<Record>(setup, Table(setup));
  const double keys = setup.params.number("keys");
  const auto buffer = static_cast<std::uint64_t>(std::clamp(8 * keys, 1e6, 2e7));
  return generate(
      setup, buffer, [&, zipf = Zipf(keys, setup.params.number("skew"))](std::uint64_t position) {
        const std::uint64_t random = mix(mix(setup.seed) + position);
        return Record{.key = Word(std::string("k").append(std::to_string(zipf.rank(random)))),
                      .value = {mix(random) % 1000 * Decimal::kOne}};
      });
}

std::unique_ptr<Query> make_query(const Setup& setup) {
  return from(setup, make_source(setup))
      .key_by([](const Record& record) -> const Word& { return record.key; },
              [](const Record& record) { return record.value; })
      .window()
      .fold(Totals{},
            [](Totals& totals, Decimal value) {
              merge(totals, {.sum = value, .min = value, .max = value, .count = 1});
            })
      .combine([](Totals& totals, const Totals& more) { merge(totals, more); })
      .write("key,count,sum,min,max", [](Lines& line, const Word& key, const Totals& totals) {
        write_totals(line, key, totals);
      });
}

}  // namespace
}  // namespace spb::apps::aggregate

SPB_APPLICATION(setup) { return spb::apps::aggregate::make_query(setup); }
