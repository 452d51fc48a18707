// An application whose timings and output can be computed on paper.
//
// Item n starts as the number n. Stage s (from 1) turns v into 3v + s, modulo 2^64. A serial stage
// then replaces that by the running sum of all its values so far, which depends on their order.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "apps/common/cost.hpp"
#include "spbench/application.hpp"
#include "spbench/output_file.hpp"
#include "spbench/serialise.hpp"

namespace spb::apps {
namespace {

/// The harness's cost is measured with batches of one item. Such a batch takes one cache line here,
/// which no other batch shares.
struct alignas(64) Values final : Payload {
  /// Makes room for `size` items, and keeps those that are there.
  void reserve(std::size_t size) {
    if (size <= std::max<std::size_t>(many.size(), 1)) return;
    if (many.empty()) many.push_back(one);
    many.resize(size);
    items = many.data();
  }

  std::uint64_t one = 0;
  std::uint64_t* items = &one;
  std::vector<std::uint64_t> many;  // The vector may be longer than the batch.
};

std::span<std::uint64_t> values_of(const Batch& batch) {
  return {batch.payload<Values>().items, batch.size()};
}

template <class Step>
[[gnu::noinline]] std::uint64_t fold_many(std::span<std::uint64_t> values, std::uint64_t state,
                                          Step step) {
  for (std::uint64_t& value : values) state = step(state, value);
  return state;
}

/// Calls `step(state, value)` for each value. A single value skips the vectorised loop, whose
/// set-up would otherwise count as the harness's cost.
template <class Step>
std::uint64_t fold(std::span<std::uint64_t> values, std::uint64_t state, Step step) {
  return values.size() == 1 ? step(state, values[0]) : fold_many(values, state, step);
}

struct StagePlan {
  std::uint64_t number = 1;
  double work_us = 0;
  double sleep_us = 0;
  bool serial = false;
  std::uint64_t stall_at = 0;
  double stall_us = 0;
};

/// Makes one part of the pipeline throw at a chosen item. The part is the source (0), a stage, or
/// the sink (stages + 1).
class Fault {
 public:
  Fault() = default;
  explicit Fault(std::uint64_t item) : item_(item) {}

  [[nodiscard]] bool is_at(std::uint64_t item) const { return item == item_; }
  void check(std::uint64_t first, std::size_t count) const {
    if (item_ - first < count) [[unlikely]] {
      fail();
    }
  }

 private:
  [[noreturn, gnu::noinline]] void fail() const {
    throw std::runtime_error("failing at item " + std::to_string(item_) + ", as fail_at asks");
  }

  std::uint64_t item_ = ~std::uint64_t{0};
};

class alignas(128) Counter final : public BatchSource {
 public:
  Counter(std::uint64_t length, double work_us, Fault fault)
      : length_(length), left_(length), work_us_(work_us), fault_(fault) {}

  ReadResult read(Batch& batch, std::size_t count) override {
    // The harness's cost is measured on this short path, which reads one item.
    if (count != 1 || batch.size() != 0 || left_ < 2 || work_us_ > 0 ||
        fault_.is_at(batch.first_item()))
      return read_any(batch, count);
    --left_;
    *batch.payload<Values>().items = batch.first_item();
    return {.items = 1, .bytes = sizeof(std::uint64_t)};
  }
  void rewind() override { left_ = length_; }
  [[nodiscard]] std::optional<std::uint64_t> length() const override { return length_; }

 private:
  [[gnu::noinline]] ReadResult read_any(Batch& batch, std::size_t count) {
    count = std::min<std::uint64_t>(count, left_);
    left_ -= count;
    const std::uint64_t first = batch.first_item() + batch.size();
    fault_.check(first, count);
    if (work_us_ > 0) work_for(Microseconds(work_us_ * static_cast<double>(count)));
    auto& values = batch.payload<Values>();
    values.reserve(batch.size() + count);
    std::iota(values.items + batch.size(), values.items + batch.size() + count, first);
    return {.items = count, .bytes = count * sizeof(std::uint64_t), .end = left_ == 0};
  }

  std::uint64_t length_;
  std::uint64_t left_;
  double work_us_;
  Fault fault_;
};

class Stage final : public Operator {
 public:
  Stage(const StagePlan& plan, double jitter, std::uint64_t seed, Fault fault)
      : plan_(plan),
        takes_time_(plan.work_us > 0 || plan.sleep_us > 0 || plan.stall_us > 0),
        jitter_(jitter),
        seed_(mix(mix(seed) + plan.number)),
        fault_(fault) {}

  void process(Batch& batch) override {
    fault_.check(batch.first_item(), batch.size());
    fold(values_of(batch), plan_.number, [](std::uint64_t number, std::uint64_t& value) {
      value = (3 * value) + number;
      return number;
    });
    if (plan_.serial) {
      sum_ = fold(values_of(batch), sum_,
                  [](std::uint64_t sum, std::uint64_t& value) { return value += sum; });
    }
    if (takes_time_) spend_time(batch);
  }

 private:
  [[gnu::noinline]] void spend_time(const Batch& batch) const {
    auto units = static_cast<double>(batch.size());
    for (std::size_t i = 0; jitter_ > 0 && i < batch.size(); ++i) {
      const auto draw = static_cast<double>(mix(seed_ + batch.first_item() + i) >> 11U) * 0x1p-53;
      units += jitter_ * ((2 * draw) - 1);
    }
    if (plan_.stall_us > 0 && plan_.stall_at - batch.first_item() < batch.size())
      sleep_for(Microseconds(plan_.stall_us));
    if (plan_.work_us > 0) work_for(Microseconds(plan_.work_us * units));
    if (plan_.sleep_us > 0) sleep_for(Microseconds(plan_.sleep_us * units));
  }

  StagePlan plan_;
  bool takes_time_;
  double jitter_;
  std::uint64_t seed_;
  Fault fault_;
  std::uint64_t sum_ = 0;
};

class alignas(128) DigestSink final : public BatchSink {
 public:
  DigestSink(const Setup& setup, const std::vector<StagePlan>& stages, bool ordered, Fault fault)
      : output_(setup),
        ordered_(ordered),
        checking_(setup.checking),
        work_us_(checking_ ? 0 : setup.params.number("sink_us")),
        inspecting_(checking_ || output_.wanted() || work_us_ > 0),
        fault_(fault) {
    for (const StagePlan& stage : stages) expected_.push_back({.plan = stage, .sum = 0});
  }

  void write(Batch& batch) override {
    fault_.check(batch.first_item(), batch.size());
    if (batch.size() == 1 && ordered_ && !inspecting_) {
      digest_ = chained(digest_, values_of(batch)[0]);
    } else {
      write_any(batch);
    }
  }

  std::uint64_t close() override {
    output_.close();
    return mix(digest_);
  }

 private:
  struct Expected {
    StagePlan plan;
    std::uint64_t sum;
  };

  static std::uint64_t chained(std::uint64_t digest, std::uint64_t value) {
    return (digest * 0x9E3779B97F4A7C15ULL) + value + 1;
  }

  [[gnu::noinline]] void write_any(const Batch& batch) {
    std::uint64_t digest = digest_;
    if (ordered_) {
      for (const std::uint64_t value : values_of(batch)) digest = chained(digest, value);
    } else {
      for (const std::uint64_t value : values_of(batch)) digest += mix(value);
    }
    digest_ = digest;
    if (inspecting_) inspect(batch);
  }

  void inspect(const Batch& batch) {
    if (work_us_ > 0) work_for(Microseconds(work_us_ * static_cast<double>(batch.size())));
    std::uint64_t item = batch.first_item();
    for (const std::uint64_t value : values_of(batch)) {
      if (checking_ && value != expected_value(item)) {
        throw WrongOutput("item " + std::to_string(item) + " has the wrong value");
      }
      if (output_.wanted())
        output_.write(std::to_string(item) + ' ' + std::to_string(value) + '\n');
      ++item;
    }
  }

  std::uint64_t expected_value(std::uint64_t value) {
    for (Expected& stage : expected_) {
      value = (3 * value) + stage.plan.number;
      if (stage.plan.serial) value = stage.sum += value;
    }
    return value;
  }

  OutputFile output_;
  bool ordered_;
  bool checking_;
  double work_us_;
  bool inspecting_;
  Fault fault_;
  std::uint64_t digest_ = 0;
  std::vector<Expected> expected_;
};

class Synthetic final : public Chain, public Serialiser {
 public:
  explicit Synthetic(const Setup& setup)
      : setup_(setup), stages_(static_cast<std::size_t>(setup.params.integer("stages"))) {
    const Params& params = setup.params;
    const std::vector<double> work_us = per_stage("work_us");
    const std::vector<double> sleep_us = per_stage("sleep_us");
    const std::vector<double> stall_us = per_stage("stall_us");
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      // The reference run spends no time, because only its output matters.
      stages_[i] = {.number = i + 1,
                    .work_us = setup.checking ? 0 : work_us[i],
                    .sleep_us = setup.checking ? 0 : sleep_us[i],
                    .stall_at = static_cast<std::uint64_t>(params.integer("stall_at")),
                    .stall_us = setup.checking ? 0 : stall_us[i]};
    }
    if (params.has("serial")) {
      for (const std::int64_t stage : params.integers("serial")) {
        stages_[checked("serial", stage, stages_.size()) - 1].serial = true;
      }
    }
    fail_stage_ = checked("fail_stage", params.integer("fail_stage"), stages_.size() + 1);
  }

  std::unique_ptr<Payload> make_payload() override { return std::make_unique<Values>(); }
  std::unique_ptr<BatchSource> make_source() override {
    const double work_us = setup_.checking ? 0 : setup_.params.number("source_us");
    return std::make_unique<Counter>(setup_.input_items, work_us, fault_in(0));
  }
  std::unique_ptr<BatchSink> make_sink() override {
    return std::make_unique<DigestSink>(setup_, stages_, ordered(), fault_in(stages_.size() + 1));
  }
  [[nodiscard]] bool ordered() const override { return setup_.params.flag("ordered"); }

  std::vector<OperatorSpec> operators() override {
    std::vector<OperatorSpec> specs;
    specs.reserve(stages_.size());
    for (const StagePlan& plan : stages_) {
      specs.push_back({.name = "Stage" + std::to_string(plan.number),
                       .kind = plan.serial ? OperatorKind::serial : OperatorKind::stateless,
                       .make = [this, &plan] {
                         return std::make_unique<Stage>(plan, setup_.params.number("jitter"),
                                                        setup_.seed, fault_in(plan.number));
                       }});
    }
    return specs;
  }

  void pack(const Batch& batch, std::size_t /*done*/, Packer& out) const override {
    out.list(values_of(batch));
  }
  void unpack(Batch& batch, std::size_t /*done*/, Unpacker& in) const override {
    auto& values = batch.payload<Values>();
    in.list(values.many);
    values.items = values.many.data();
  }

 private:
  [[nodiscard]] std::vector<double> per_stage(const std::string& name) const {
    std::vector<double> values = setup_.params.numbers(name);
    const std::string given = "-param " + name + "=" + setup_.params.text(name);
    if (values.size() == 1 && values[0] > 0 && stages_.empty()) {
      throw InputError(given + ": with stages=0 there is no stage to spend that time.");
    }
    if (values.size() == 1) values.resize(stages_.size(), double{values[0]});
    if (values.size() != stages_.size()) {
      throw InputError(given + ": it has " + std::to_string(values.size()) +
                       " values, but stages is " + std::to_string(stages_.size()) +
                       ". Give one value, or one for each stage.");
    }
    return values;
  }

  [[nodiscard]] std::size_t checked(const std::string& name, std::int64_t stage,
                                    std::size_t last) const {
    if (std::cmp_greater(stage, last)) {
      throw InputError("-param " + name + "=" + setup_.params.text(name) + ": there is no stage " +
                       std::to_string(stage) + ", since stages is " +
                       std::to_string(stages_.size()) + ".");
    }
    return static_cast<std::size_t>(stage);
  }

  [[nodiscard]] Fault fault_in(std::size_t place) const {
    if (place != fail_stage_ || !setup_.params.has("fail_at")) return {};
    return Fault(static_cast<std::uint64_t>(setup_.params.integer("fail_at")));
  }

  Setup setup_;
  std::vector<StagePlan> stages_;
  std::size_t fail_stage_ = 1;
};

}  // namespace
}  // namespace spb::apps

SPB_APPLICATION(setup) { return std::make_unique<spb::apps::Synthetic>(setup); }
