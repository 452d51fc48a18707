// Measures the repository's parser on generated lines of a log.
#include <logs/parse.hpp>
#include <spbench/application.hpp>
#include <spbench/items.hpp>
#include <spbench/output_file.hpp>
#include <string>

namespace {

struct Request {
  std::string line;
  int status = 0;
};

// NOLINTNEXTLINE(readability-identifier-naming)
void Parse(Request& request) { request.status = logs::status_of(request.line); }

class Source final : public spb::BatchSource {
 public:
  explicit Source(const spb::Setup& setup) : length_(setup.input_items) {
    if (!setup.input_path.empty()) throw spb::InputError("logs reads no file. Use -input test.");
  }

  spb::ReadResult read(spb::Batch& batch, std::size_t count) override {
    spb::ReadResult result;
    for (; result.items < count && next_ < length_; ++result.items, ++next_) {
      Request& request = spb::Items<Request>::place(batch, result.items);
      request.line = "GET /page/" + std::to_string(next_) + (next_ % 10 == 0 ? " 404" : " 200");
      result.bytes += request.line.size();
    }
    result.end = next_ == length_;
    return result;
  }
  void rewind() override { next_ = 0; }

 private:
  std::uint64_t length_;
  std::uint64_t next_ = 0;
};

class Sink final : public spb::BatchSink {
 public:
  explicit Sink(const spb::Setup& setup) : output_(setup) {}

  void write(spb::Batch& batch) override {
    for (const Request& request : spb::Items<Request>::of(batch)) {
      const std::string text = std::to_string(request.status) + '\n';
      digest_.add(text);
      output_.write(text);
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

class Logs final : public spb::Chain {
 public:
  explicit Logs(spb::Setup setup) : setup_(std::move(setup)) {}

  std::unique_ptr<spb::Payload> make_payload() override {
    return std::make_unique<spb::Items<Request>>();
  }
  std::unique_ptr<spb::BatchSource> make_source() override {
    return std::make_unique<Source>(setup_);
  }
  std::unique_ptr<spb::BatchSink> make_sink() override { return std::make_unique<Sink>(setup_); }
  std::vector<spb::OperatorSpec> operators() override {
    return {spb::each_item<Request>("Parse", [](Request& request) { Parse(request); })};
  }

 private:
  spb::Setup setup_;
};

}  // namespace

SPB_APPLICATION(setup) { return std::make_unique<Logs>(setup); }
