// The lines of a file, or generated lines with ids, as the input of another program.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "spbench/application.hpp"
#include "spbench/csv_buffer.hpp"
#include "spbench/line_reader.hpp"

namespace spb::apps::lines {
namespace {

struct Text final : Payload {
  CsvBuffer lines;

  static CsvBuffer& to_fill(const Batch& batch) {
    CsvBuffer& lines = batch.payload<Text>().lines;
    if (batch.size() == 0) lines.clear();
    return lines;
  }
};

class FileLines final : public BatchSource {
 public:
  explicit FileLines(const Setup& setup) : reader_(setup) {}

  ReadResult read(Batch& batch, std::size_t count) override {
    CsvBuffer& lines = Text::to_fill(batch);
    ReadResult result;
    for (; result.items < count && !reader_.at_end(); ++result.items) {
      result.bytes += reader_.read(line_);
      lines.append(line_ += '\n');
    }
    result.end = reader_.at_end();
    return result;
  }
  void rewind() override { reader_.rewind(); }

 private:
  LineReader reader_;
  std::string line_;
};

/// A line is "id=N,V". N counts on from 0 when the input loops, and V is random, from 0 to 999.
class GeneratedLines final : public BatchSource {
 public:
  explicit GeneratedLines(const Setup& setup)
      : salt_(mix(setup.seed)), length_(setup.input_items), left_(length_) {}

  ReadResult read(Batch& batch, std::size_t count) override {
    CsvBuffer& lines = Text::to_fill(batch);
    const std::size_t before = lines.size();
    count = std::min<std::uint64_t>(count, left_);
    for (const std::uint64_t end = id_ + count; id_ < end; ++id_) {
      lines.append("id=");
      lines.add(id_).add(mix(salt_ + id_) % 1000).end_line();
    }
    left_ -= count;
    return {.items = count, .bytes = lines.size() - before, .end = left_ == 0};
  }
  void rewind() override { left_ = length_; }
  [[nodiscard]] std::optional<std::uint64_t> length() const override { return length_; }

 private:
  std::uint64_t salt_;
  std::uint64_t length_;
  std::uint64_t left_;
  std::uint64_t id_ = 0;
};

class LinesApplication final : public Application, LineForm {
 public:
  explicit LinesApplication(Setup setup) : setup_(std::move(setup)) {}

  std::unique_ptr<Payload> make_payload() override { return std::make_unique<Text>(); }
  std::unique_ptr<BatchSource> make_source() override {
    if (setup_.input_path.empty()) return std::make_unique<GeneratedLines>(setup_);
    return std::make_unique<FileLines>(setup_);
  }
  [[nodiscard]] const LineForm* line_form() const override { return this; }

 private:
  [[nodiscard]] std::string columns() const override { return {}; }
  std::string_view write(const Batch& batch, CsvBuffer& /*lines*/) const override {
    return batch.payload<Text>().lines.view();
  }
  std::size_t read(InputLines& /*lines*/, std::size_t /*most*/, Batch& /*batch*/) const override {
    throw std::logic_error("only a query can be served");
  }

  Setup setup_;
};

}  // namespace
}  // namespace spb::apps::lines

SPB_APPLICATION(setup) { return std::make_unique<spb::apps::lines::LinesApplication>(setup); }
