// An application: a source, operators and a sink. It knows no threads and no clock, so it runs
// under every PPI. As it stands, an item is a line of the input file, or a numbered line if the
// input is a class such as `test`.
#include <fstream>
#include <spbench/application.hpp>
#include <spbench/items.hpp>
#include <spbench/output_file.hpp>
#include <sstream>
#include <string>

namespace {

// What travels through the pipeline. Items are recycled, so the source sets every member.
struct Item {
  std::string text;
};

// The operators. Each is called for several items at once, on several threads.
namespace operators {

// For each operator:
void Example(Item& item) { item.text += " Example"; }  // NOLINT(readability-identifier-naming)

}  // namespace operators

class Source final : public spb::BatchSource {
 public:
  // The constructor's time is not measured.
  explicit Source(const spb::Setup& setup) : length_(setup.input_items) {
    if (setup.input_path.empty()) return;
    auto file = std::make_unique<std::ifstream>(setup.input_path);
    if (!*file) throw spb::InputError("cannot read " + setup.input_path);
    if (setup.in_memory) {
      lines_ =
          std::make_unique<std::istringstream>(std::string(std::istreambuf_iterator(*file), {}));
    } else {
      lines_ = std::move(file);
    }
  }

  // Adds `count` items to the batch, or as many as are left.
  spb::ReadResult read(spb::Batch& batch, std::size_t count) override {
    spb::ReadResult result;
    for (; result.items < count && !at_end(); ++result.items, ++next_) {
      Item& item = spb::Items<Item>::place(batch, result.items);
      if (lines_) {
        std::getline(*lines_, item.text);
      } else {
        item.text = std::to_string(next_);
      }
      result.bytes += item.text.size() + 1;
    }
    result.end = at_end();
    return result;
  }

  // The input loops under -items and -duration, and this starts it again.
  void rewind() override {
    next_ = 0;
    if (!lines_) return;
    lines_->clear();
    lines_->seekg(0);
  }

 private:
  bool at_end() { return lines_ ? lines_->peek() == EOF : next_ == length_; }

  std::unique_ptr<std::istream> lines_;
  std::uint64_t length_;
  std::uint64_t next_ = 0;
};

// The sink gets the batches in order. -test-result compares its digest with a sequential run's.
class Sink final : public spb::BatchSink {
 public:
  // The file is the one that -output names.
  explicit Sink(const spb::Setup& setup) : output_(setup) {}

  void write(spb::Batch& batch) override {
    for (Item& item : spb::Items<Item>::of(batch)) {
      item.text += '\n';
      digest_.add(item.text);
      output_.write(item.text);
    }
  }
  std::uint64_t close() override {
    output_.close();
    return digest_.value();
  }

 private:
  spb::OutputFile output_;
  spb::Digest digest_;
};

class Application final : public spb::Chain {
 public:
  // setup.params has the values of -param.
  explicit Application(spb::Setup setup) : setup_(std::move(setup)) {}

  std::unique_ptr<spb::Payload> make_payload() override {
    return std::make_unique<spb::Items<Item>>();
  }
  std::unique_ptr<spb::BatchSource> make_source() override {
    return std::make_unique<Source>(setup_);
  }
  std::unique_ptr<spb::BatchSink> make_sink() override { return std::make_unique<Sink>(setup_); }

  // For an operator that keeps state, set its `kind` to spb::OperatorKind::serial.
  std::vector<spb::OperatorSpec> operators() override {
    return {
        // For each operator:
        spb::each_item<Item>("Example", [](Item& item) { operators::Example(item); }),
    };
  }

 private:
  spb::Setup setup_;
};

}  // namespace

SPB_APPLICATION(setup) { return std::make_unique<Application>(setup); }
