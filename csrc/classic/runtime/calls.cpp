// The calls with which a classic benchmark moves its items and changes its rate and batching.
#include <algorithm>
#include <cctype>
#include <map>
#include <string>
#include <thread>

#include "classic/bzip2.hpp"
#include "classic/runtime/runtime.hpp"

namespace spb {
namespace {

using classic::ClassicStream;
using classic::Runtime;

// This bounds a queue that has no limit when the input loops. The source would otherwise read until
// memory is full.
constexpr std::size_t kLoopingQueue = 64;

template <class Use>
void with_source(int source, Use use) {
  Runtime::get().when_running([source, use] { use(Runtime::get().classic_stream(source)); });
}

template <class Use>
void with_every_source(const Use& use) {
  Runtime::get().when_running([use] {
    for (ClassicStream& classic_stream : Runtime::get().classic_streams()) use(classic_stream);
  });
}

[[noreturn]] void refuse(const std::string& message) {
  Runtime::get().fail_run(std::make_exception_ptr(InputError(message)));
}

Shape shape_named(std::string name) {
  const std::map<std::string, Shape> shapes{{"wave", Shape::wave},
                                            {"binary", Shape::binary},
                                            {"increasing", Shape::increasing},
                                            {"decreasing", Shape::decreasing},
                                            {"spike", Shape::spike},
                                            {"random-walk", Shape::random_walk}};
  for (char& letter : name)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (!shapes.contains(name))
    throw InputError("setFrequencyPattern: there is no pattern named " + name);
  return shapes.at(name);
}

}  // namespace

void init_bench(int /*argc*/, char** /*argv*/) {
}  // The harness has set everything up before `main` starts.
void end_bench() { Runtime::get().note_end(); }

void classic::run_bzip2(void (*compress)(), void (*decompress)()) {
  const bool decompressing =
      Runtime::get().classic_stream(0).stream->settings().params.flag("decompress");
  void (*const body)() = decompressing ? decompress : compress;
  if (body == nullptr) {
    refuse(decompressing ? "-d: the benchmark has no decompress()."
                         : "the benchmark has no compress(). Run it with -d.");
  }
  body();
  end_bench();
}

void classic::apply(const char* name, Item& item) { Runtime::get().apply(name, item); }
void Sink::op(Item& item) { Runtime::get().sink(item); }

bool Source::op(Item& item) {
  Runtime& runtime = Runtime::get();
  runtime.register_thread();
  item = Runtime::item_of(runtime.classic_stream(0).stream->next(), 0);
  return !item.empty();
}

Source::Source() : id_(Runtime::get().add_source()) { setQueueMaxSize(0); }

Source::Source(int batch_size, double batch_interval_ms, int queue_size, double frequency)
    : Source() {
  setBatchSize(batch_size);
  setBatchInterval(batch_interval_ms);
  setQueueMaxSize(queue_size);
  setFrequency(frequency);
  init();
}

// NOLINTBEGIN(readability-make-member-function-const): they change the source, which is elsewhere
void Source::init() {
  with_source(id_, [](ClassicStream& classic_stream) {
    if (classic_stream.started.exchange(true)) return;
    std::thread([&classic_stream] {
      Runtime::get().register_thread();
      classic_stream.ahead.fill_from(*classic_stream.stream);
    }).detach();
  });
}

Item Source::getItem() {
  ClassicStream& classic_stream = Runtime::get().classic_stream(id_);
  if (!classic_stream.started)
    refuse("the benchmark calls getItem() on a source before its init().");
  return Runtime::item_of(classic_stream.ahead.take(), id_);
}

void Source::setBatchSize(int items) {
  with_source(id_, [items](ClassicStream& classic_stream) {
    if (items > 1 || classic_stream.started) classic_stream.set_batch_size(items);
  });
}

void Source::setBatchInterval(double ms) {
  with_source(id_, [ms](ClassicStream& classic_stream) {
    if (ms > 0 || classic_stream.started) classic_stream.set_batch_interval(ms);
  });
}

void Source::setFrequency(double items_per_s) {
  with_source(id_, [items_per_s](ClassicStream& classic_stream) {
    if (items_per_s > 0 || classic_stream.started) classic_stream.set_frequency(items_per_s);
  });
}

void Source::setQueueMaxSize(int batches) {
  with_source(id_, [batches](ClassicStream& classic_stream) {
    const std::size_t unlimited = classic_stream.stream->loops() ? kLoopingQueue : 0;
    classic_stream.ahead.limit(batches > 0 ? static_cast<std::size_t>(batches) : unlimited);
  });
}
// NOLINTEND(readability-make-member-function-const)

bool Source::depleted() const { return Runtime::get().classic_stream(id_).ahead.depleted(); }

std::string Source::getSourceName() const {
  const std::string& name = Runtime::get().classic_stream(id_).stream->name();
  return name.empty() ? "source_0" : name;
}

std::string SPBench::getArg(int index) {
  const auto& args = Runtime::get().classic_stream(0).stream->settings().user_args;
  if (index < 0 || std::cmp_greater_equal(index, args.size())) {
    refuse("the benchmark calls getArg(" + std::to_string(index) + "), and -user-arg has " +
           std::to_string(args.size()) + " values. They count from 0.");
  }
  return args[static_cast<std::size_t>(index)];
}

void SPBench::setBatchSize(int items) {
  with_every_source(
      [items](ClassicStream& classic_stream) { classic_stream.set_batch_size(items); });
}

void SPBench::setBatchInterval(double ms) {
  with_every_source([ms](ClassicStream& classic_stream) { classic_stream.set_batch_interval(ms); });
}

void SPBench::setFrequency(double items_per_s) {
  with_every_source(
      [items_per_s](ClassicStream& classic_stream) { classic_stream.set_frequency(items_per_s); });
}

void SPBench::setFrequencyPattern(const std::string& name, double period_s, double low, double high,
                                  double spike_percent) {
  with_every_source([=](ClassicStream& classic_stream) {
    const Shape shape = shape_named(name);
    classic_stream.stream->set_frequency_pattern(
        {.shape = shape,
         .period_s = period_s,
         .min = low,
         .max = high,
         .spike_percent = shape == Shape::spike ? spike_percent : 10});
  });
}

int SPBench::getBatchSize() { return Runtime::get().classic_stream(0).batch_size(); }

float SPBench::getBatchInterval() {
  return static_cast<float>(1000 * Runtime::get().classic_stream(0).stream->batch_interval_s());
}

float SPBench::getFrequency() {
  return static_cast<float>(Runtime::get().classic_stream(0).stream->frequency().value_or(0));
}

}  // namespace spb
