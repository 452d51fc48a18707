// A pipeline of transforms, for `epochs` and `sequential`: it pairs each sale with the clicks on
// that product within 20 ms, and adds up those sales in each window. Its functions run on several
// threads, and must keep no state of their own. spbench/pipeline.hpp has every transform.
#include <cstdint>
#include <functional>
#include <spbench/pipeline.hpp>

struct Event {
  spb::Time time;  // Every record has this member, in milliseconds.
  bool is_right;   // This member gives the stream two inputs, which here are clicks and sales.
  int product;
  std::int64_t cents;

  // With these two members, another program can be sent the records as lines.
  static constexpr const char* kColumns = "time,is_right,product,cents";
  static auto fields(auto& each) {
    return std::tie(each.time, each.is_right, each.product, each.cents);
  }
};

// A transform of your own has these two members, and may keep state.
struct DropSmall {
  void process_record(std::int64_t cents, spb::Time time, spb::Emit<std::int64_t>& emit) const {
    if (cents >= least) emit(cents, time);
  }
  static spb::Time process_watermark(spb::Time watermark, spb::Emit<std::int64_t>& /*emit*/) {
    return watermark;  // No later value will have a time before this.
  }
  std::int64_t least = 100;
};

SPB_APPLICATION(setup) {
  // To read a file, use spb::read_records, as docs/guides/write-a-pipeline.md shows.
  if (!setup.input_path.empty()) throw spb::InputError("this pipeline reads no file yet");
  auto events = spb::generate(setup, 1'000'000, [&](std::uint64_t position) {
    const std::uint64_t random = spb::mix(spb::mix(setup.seed) + position);
    return Event{.time = 0,  // -param event_rate sets the time.
                 .is_right = random % 4 == 0,
                 .product = static_cast<int>((random >> 8U) % 5000),
                 .cents = static_cast<std::int64_t>(random >> 54U)};
  });

  const auto [clicks, sales] = spb::pipeline(setup, std::move(events));
  return clicks.group_by(&Event::product)
      .join(sales.group_by(&Event::product, &Event::cents), 20,
            [](int /*product*/, const Event& /*click*/, std::int64_t cents) { return cents; })
      .transform<std::int64_t>("DropSmall", DropSmall{})
      .window(spb::Windows::of(setup.params))  // -param window and slide give the windows.
      .reduce(std::plus())
      .write("cents", [](spb::Lines& line, std::int64_t cents) { line(cents); });
}
