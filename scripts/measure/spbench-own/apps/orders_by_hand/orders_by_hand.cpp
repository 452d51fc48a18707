// The work of csrc/templates/steps.cpp, written against Chain with one item that changes in place.
#include <fstream>
#include <spbench/application.hpp>
#include <spbench/items.hpp>
#include <spbench/key_table.hpp>
#include <spbench/output_file.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace {

struct Item {
  std::string line;
  std::string customer;
  long amount = 0;
  long total = 0;
  bool kept = false;
  std::vector<long> milestones;
};
using Items = spb::Items<Item>;

class Source final : public spb::BatchSource {
 public:
  explicit Source(const spb::Setup& setup) { lines_ << std::ifstream(setup.input_path).rdbuf(); }

  spb::ReadResult read(spb::Batch& batch, std::size_t count) override {
    spb::ReadResult result;
    for (; result.items < count && !at_end(); ++result.items) {
      Item& item = Items::place(batch, result.items);
      std::getline(lines_, item.line);
      result.bytes += item.line.size() + 1;
    }
    result.end = at_end();
    return result;
  }
  void rewind() override { lines_.seekg(0); }

 private:
  bool at_end() { return lines_.rdbuf()->sgetc() == EOF; }

  std::stringstream lines_;
};

class Total final : public spb::Operator {
 public:
  void process(spb::Batch& batch) override {
    for (Item& item : Items::of(batch)) add(item);
  }
  void process_part(spb::Batch& batch, std::span<const std::uint32_t> items) override {
    for (const std::uint32_t index : items) add(Items::of(batch)[index]);
  }

 private:
  void add(Item& item) {
    if (!item.kept) return;
    const auto entry = totals_.find_or_add(spb::Digest::of(item.customer), item.customer, 0L);
    item.total = totals_[entry].value += item.amount;
  }

  spb::KeyTable<std::string, long> totals_;
};

class Sink final : public spb::BatchSink {
 public:
  void write(spb::Batch& batch) override {
    causes_.clear();
    for (std::uint32_t index = 0; const Item& item : Items::of(batch)) {
      for (const long total : item.milestones) {
        digest_ = (31 * digest_) + spb::Digest::of(item.customer);
        digest_ = (31 * digest_) + spb::mix(static_cast<std::uint64_t>(total));
        causes_.push_back(index);
      }
      ++index;
    }
  }
  [[nodiscard]] std::span<const std::uint32_t> causes() const override { return causes_; }
  std::uint64_t close() override { return digest_; }

 private:
  std::uint64_t digest_ = 0;
  std::vector<std::uint32_t> causes_;
};

void parse(Item& item) {
  const std::size_t space = item.line.find(' ');
  item.customer = item.line.substr(0, space);
  item.amount = std::stol(item.line.substr(space));
}

void expand(Item& item) {
  item.milestones.clear();
  for (long k = (item.total - item.amount) / 1000; item.kept && k < item.total / 1000;)
    item.milestones.push_back(1000 * ++k);
}

class Orders final : public spb::Chain {
 public:
  explicit Orders(spb::Setup setup) : setup_(std::move(setup)) {}

  std::unique_ptr<spb::Payload> make_payload() override { return std::make_unique<Items>(); }
  std::unique_ptr<spb::BatchSource> make_source() override {
    return std::make_unique<Source>(setup_);
  }
  std::unique_ptr<spb::BatchSink> make_sink() override { return std::make_unique<Sink>(); }
  [[nodiscard]] bool one_result_per_item() const override { return false; }
  std::vector<spb::OperatorSpec> operators() override {
    const auto key = [](const spb::Batch& batch, std::size_t index) {
      return spb::Digest::of(Items::of(batch)[index].customer);
    };
    return {spb::each_item<Item>("Parse", [](Item& item) { parse(item); }),
            spb::each_item<Item>("Large", [](Item& item) { item.kept = item.amount >= 500; }),
            {.name = "Total",
             .kind = spb::OperatorKind::keyed,
             .make = [] { return std::make_unique<Total>(); },
             .key = key},
            spb::each_item<Item>("Milestones", [](Item& item) { expand(item); })};
  }

 private:
  spb::Setup setup_;
};

}  // namespace

SPB_APPLICATION(setup) { return std::make_unique<Orders>(setup); }
