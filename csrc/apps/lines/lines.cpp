// The lines of a file, or generated lines with ids, as the input of another program.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "spbench/application.hpp"
#include "spbench/detail/csv_field.hpp"
#include "spbench/line_reader.hpp"

namespace spb::apps::lines {
namespace {

struct Text final : Payload {
  std::string lines;

  static std::string& to_fill(const Batch& batch) {
    std::string& lines = batch.payload<Text>().lines;
    if (batch.size() == 0) lines.clear();
    return lines;
  }
};

class FileLines final : public BatchSource {
 public:
  explicit FileLines(const Setup& setup) : reader_(setup) {}

  ReadResult read(Batch& batch, std::size_t count) override {
    std::string& lines = Text::to_fill(batch);
    ReadResult result;
    for (; result.items < count && !reader_.at_end(); ++result.items) {
      result.bytes += reader_.read(line_);
      lines += line_;
      lines += '\n';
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
    std::string& lines = Text::to_fill(batch);
    const std::size_t before = lines.size();
    count = std::min<std::uint64_t>(count, left_);
    for (const std::uint64_t end = id_ + count; id_ < end; ++id_) {
      lines += "id=";
      detail::append_csv_field(lines, id_);
      detail::append_csv_field(lines, mix(salt_ + id_) % 1000);
      lines.back() = '\n';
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
  std::string_view write(const Batch& batch, std::string& /*lines*/) const override {
    return batch.payload<Text>().lines;
  }
  void read(std::span<const std::string_view> /*lines*/, Batch& /*batch*/) const override {
    throw std::logic_error("only a query can be served");
  }

  Setup setup_;
};

}  // namespace
}  // namespace spb::apps::lines

SPB_APPLICATION(setup) { return std::make_unique<spb::apps::lines::LinesApplication>(setup); }
