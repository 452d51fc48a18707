// An application for test_keyed.py. Each letter of the parameter `shape` is an operator: `m` is
// stateless, `s` is serial, and `k` is keyed by the value that the operator before it left.
#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <spbench/application.hpp>
#include <spbench/items.hpp>
#include <spbench/output_file.hpp>
#include <spbench/serialise.hpp>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace {

using Values = spb::Items<std::uint64_t>;
constexpr std::uint64_t kKeys = 54;
constexpr std::uint64_t kPrime = 1'000'003;

struct Shared {
  std::int64_t fail_at = -1;
  std::atomic<int> inside{0};    // The number of keyed calls that are under way.
  std::atomic<bool> met{false};  // Two keyed calls have been under way at once.
};

class Step final : public spb::Operator {
 public:
  Step(char letter, Shared& shared) : letter_(letter), shared_(&shared) {}

  void process(spb::Batch& batch) override {
    for (std::uint32_t item = 0; item < batch.size(); ++item) apply(batch, item);
  }
  void process_part(spb::Batch& batch, std::span<const std::uint32_t> items) override {
    if (++shared_->inside > 1) shared_->met = true;
    if (!shared_->met) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    for (const std::uint32_t item : items) apply(batch, item);
    --shared_->inside;
  }

 private:
  void apply(spb::Batch& batch, std::uint32_t item) {
    std::uint64_t& value = Values::of(batch)[item];
    // Uneven calls let batches overtake each other.
    if (value % 16 == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (letter_ == 'k' && std::cmp_equal(batch.first_item() + item, shared_->fail_at))
      throw std::runtime_error("a planted failure");
    std::uint64_t none = 0;
    std::uint64_t& state = letter_ == 'm' ? none : states_[letter_ == 'k' ? value % kKeys : 0];
    value = state = ((31 * state) + (7 * value) + 1) % kPrime;
  }

  char letter_;
  Shared* shared_;
  std::map<std::uint64_t, std::uint64_t> states_;
};

class Source final : public spb::BatchSource {
 public:
  spb::ReadResult read(spb::Batch& batch, std::size_t count) override {
    spb::ReadResult result;
    for (; result.items < count; ++result.items) Values::place(batch, result.items) = next_++;
    return result;
  }
  void rewind() override {}

 private:
  std::uint64_t next_ = 0;
};

class Sink final : public spb::BatchSink {
 public:
  Sink(const spb::Setup& setup, const Shared& shared) : output_(setup), shared_(&shared) {}

  void write(spb::Batch& batch) override {
    // The pause fills the queues, and makes each run long enough for `explain`.
    if (batch.sequence() == 20) std::this_thread::sleep_for(std::chrono::milliseconds(25));
    for (const std::uint64_t value : Values::of(batch)) output_.write(std::to_string(value) + "\n");
  }
  std::uint64_t close() override {
    output_.write(std::string(shared_->met ? "parallel\n" : "serial\n"));
    output_.close();
    return 0;
  }

 private:
  spb::OutputFile output_;
  const Shared* shared_;
};

class Application final : public spb::SerialisingChain<std::uint64_t> {
 public:
  explicit Application(spb::Setup setup) : setup_(std::move(setup)) {
    shared_.fail_at = setup_.params.integer("fail_at");
  }

  std::unique_ptr<spb::Payload> make_payload() override { return std::make_unique<Values>(); }
  std::unique_ptr<spb::BatchSource> make_source() override { return std::make_unique<Source>(); }
  std::unique_ptr<spb::BatchSink> make_sink() override {
    return std::make_unique<Sink>(setup_, shared_);
  }

  void pack_input(const std::uint64_t& item, spb::Packer& out) const override { out.value(item); }
  void unpack_input(std::uint64_t& item, spb::Unpacker& in) const override { in.value(item); }
  void pack_result(const std::uint64_t& item, spb::Packer& out) const override { out.value(item); }
  void unpack_result(std::uint64_t& item, spb::Unpacker& in) const override { in.value(item); }

  std::vector<spb::OperatorSpec> operators() override {
    std::vector<spb::OperatorSpec> specs;
    for (const char letter : setup_.params.text("shape")) {
      spb::OperatorSpec spec;
      spec.name = letter + std::to_string(specs.size());
      spec.make = [this, letter] { return std::make_unique<Step>(letter, shared_); };
      if (letter == 's') spec.kind = spb::OperatorKind::serial;
      if (letter == 'k') {
        spec.kind = spb::OperatorKind::keyed;
        spec.key = [](const spb::Batch& batch, std::size_t item) {
          return Values::of(batch)[item] % kKeys;
        };
      }
      specs.push_back(std::move(spec));
    }
    return specs;
  }

 private:
  spb::Setup setup_;
  Shared shared_;
};

}  // namespace

SPB_APPLICATION(setup) { return std::make_unique<Application>(setup); }
