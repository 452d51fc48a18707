// A query that sleeps for 2 ms on each record, so that two cores can stand for many.
#include <chrono>
#include <cstdint>
#include <spbench/query.hpp>
#include <thread>
#include <utility>

namespace {

struct Record {
  spb::Time time;
  std::uint64_t key;
};

void sleep_if(bool wanted) {
  if (wanted) std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

}  // namespace

SPB_APPLICATION(setup) {
  const bool in_map = setup.params.text("sleeps_in") == "map";
  auto records = spb::generate(setup, 1'000'000, [](std::uint64_t position) {
    return Record{.time = 0, .key = position % 1024};
  });
  return spb::from(setup, std::move(records))
      .key_by([in_map](const Record& record) {
        sleep_if(in_map);
        return record.key;
      })
      .window()
      .fold(0L,
            [in_map](long& count, const Record& /*record*/) {
              sleep_if(!in_map);
              ++count;
            })
      .combine([](long& count, long more) { count += more; })
      .write("key,count",
             [](spb::Lines& line, std::uint64_t key, long count) { line(key, count); });
}
