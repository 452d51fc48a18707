// Compresses a file in items of 900,000 bytes, as pbzip2 does, or decompresses any .bz2 file.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/bzip2/check.hpp"
#include "apps/bzip2/codec.hpp"
#include "apps/bzip2/pieces.hpp"
#include "apps/common/input_file.hpp"
#include "spbench/application.hpp"
#include "spbench/items.hpp"
#include "spbench/output_file.hpp"
#include "spbench/serialise.hpp"

namespace spb::apps {
namespace {

constexpr std::uint64_t kItemBytes = 900'000;

struct Item {
  const Piece* piece = nullptr;
  std::span<const char> input;  // This points into `buffer`, or into the loaded file.
  Buffer buffer;
  Buffer output;
};

std::vector<Piece> cut_evenly(const InputFile& file) {
  std::vector<Piece> pieces;
  for (std::uint64_t offset = 0; offset < file.size(); offset += kItemBytes) {
    const std::uint64_t bytes = std::min(kItemBytes, file.size() - offset);
    pieces.push_back({.first_bit = 8 * offset,
                      .end_bit = 8 * (offset + bytes),
                      .bytes = static_cast<std::uint32_t>(bytes)});
  }
  return pieces;
}

class Reader final : public BatchSource {
 public:
  Reader(const InputFile& file, std::span<const Piece> pieces) : file_(&file), pieces_(pieces) {}

  ReadResult read(Batch& batch, std::size_t count) override {
    ReadResult result{.items = std::min(count, pieces_.size() - next_)};
    for (std::size_t offset = 0; offset < result.items; ++offset) {
      Item& item = Items<Item>::place(batch, offset);
      item.piece = &pieces_[next_++];
      item.input = file_->read(item.piece->offset(), item.piece->length(), item.buffer);
      result.bytes += item.piece->bytes;
    }
    result.end = next_ == pieces_.size();
    return result;
  }
  void rewind() override { next_ = 0; }
  [[nodiscard]] std::optional<std::uint64_t> length() const override { return pieces_.size(); }

 private:
  const InputFile* file_;
  std::span<const Piece> pieces_;
  std::size_t next_ = 0;
};

class Compress final : public Operator {
 public:
  void process(Batch& batch) override {
    for (Item& item : Items<Item>::of(batch)) codec_.compress(item.input, item.output);
  }

 private:
  Codec codec_;
};

class Decompress final : public Operator {
 public:
  explicit Decompress(const InputFile& file) : file_(&file) {}

  void process(Batch& batch) override {
    for (Item& item : Items<Item>::of(batch)) {
      if (!codec_.decompress(as_stream(*item.piece, item.input, scratch_), item.output)) {
        refuse_corrupt(*file_, item.piece->offset());
      }
    }
  }

 private:
  const InputFile* file_;
  Codec codec_;
  Buffer scratch_;
};

class Writer : public BatchSink {
 public:
  explicit Writer(const Setup& setup) : output_(setup) {}

  void write(Batch& batch) override {
    for (const Item& item : Items<Item>::of(batch)) {
      digest_.add(item.output);
      output_.write(item.output);
    }
  }
  std::uint64_t close() override {
    output_.close();
    return digest_.value();
  }

 private:
  OutputFile output_;
  Digest digest_;
};

/// Checks that the compressed data, decoded from front to back, equals the uncompressed data. This
/// sink reads the input file again for itself.
class CheckingWriter final : public Writer {
 public:
  CheckingWriter(const Setup& setup, const InputFile& file, std::uint64_t used_bytes,
                 bool decompressing)
      : Writer(setup), file_(&file), used_bytes_(used_bytes), decompressing_(decompressing) {}

  void write(Batch& batch) override {
    Writer::write(batch);
    for (const Item& item : Items<Item>::of(batch)) {
      // A block may end inside a byte, and the decoder returns the block's text only once it has
      // that byte.
      const std::uint64_t end = offset_ + item.piece->bytes;
      last_ = item.piece->level != 0 && end < (item.piece->end_bit + 7) / 8 ? end : kNone;
      const auto input = file_->read(offset_, item.piece->bytes, buffer_);
      offset_ = end % used_bytes_;
      decoder_.add(decompressing_ ? input : item.output);
      plain_.add(decompressing_ ? item.output : input);
    }
  }

  std::uint64_t close() override {
    if (last_ != kNone) decoder_.add(file_->read(last_, 1, buffer_));
    if (decoder_.digest() != plain_.value()) {
      throw WrongOutput("the compressed data does not decode to the uncompressed data");
    }
    return Writer::close();
  }

 private:
  static constexpr std::uint64_t kNone = ~std::uint64_t{0};
  const InputFile* file_;
  std::uint64_t used_bytes_;
  bool decompressing_;
  std::uint64_t offset_ = 0;
  std::uint64_t last_ = kNone;
  Buffer buffer_;
  PlainDecoder decoder_;
  Digest plain_;
};

class Bzip2 final : public SerialisingChain<Item> {
 public:
  explicit Bzip2(const Setup& setup)
      : setup_(setup),
        decompressing_(setup.params.flag("decompress")),
        file_(setup.input_path, setup.in_memory),
        pieces_(decompressing_ ? find_pieces(file_) : cut_evenly(file_)) {}

  std::unique_ptr<Payload> make_payload() override { return std::make_unique<Items<Item>>(); }
  std::unique_ptr<BatchSource> make_source() override {
    return std::make_unique<Reader>(file_, pieces_);
  }
  std::unique_ptr<BatchSink> make_sink() override {
    if (setup_.checking) {
      return std::make_unique<CheckingWriter>(setup_, file_, used_bytes(), decompressing_);
    }
    return std::make_unique<Writer>(setup_);
  }
  std::vector<OperatorSpec> operators() override {
    if (decompressing_) {
      return {
          {.name = "Decompress", .make = [this] { return std::make_unique<Decompress>(file_); }}};
    }
    return {{.name = "Compress", .make = [] { return std::make_unique<Compress>(); }}};
  }
  [[nodiscard]] Remarks remarks() const override {
    Remarks remarks;
    if (const std::uint64_t rest = file_.size() - used_bytes(); rest != 0) {
      remarks.warnings.push_back(
          {.code = "trailing_data",
           .message = "The last " + std::to_string(rest) + " bytes of " + file_.path() +
                      " are not bzip2 data, and were passed over, as `bzip2 -d` does."});
    }
    return remarks;
  }

 protected:
  void pack_input(const Item& item, Packer& out) const override {
    out.value(static_cast<std::size_t>(item.piece - pieces_.data()));
    out.list(item.input);
  }
  void unpack_input(Item& item, Unpacker& in) const override {
    item.piece = &pieces_.at(in.value<std::size_t>());
    in.list(item.buffer);
    item.input = item.buffer;
    if (item.input.size() != item.piece->length()) {
      throw InputError("the input " + file_.path() + " is not the file that rank 0 has.");
    }
  }
  void pack_result(const Item& item, Packer& out) const override { out.list(item.output); }
  void unpack_result(Item& item, Unpacker& in) const override { in.list(item.output); }

 private:
  [[nodiscard]] std::uint64_t used_bytes() const {
    return std::transform_reduce(pieces_.begin(), pieces_.end(), std::uint64_t{0}, std::plus(),
                                 std::mem_fn(&Piece::bytes));
  }

  Setup setup_;
  bool decompressing_;
  InputFile file_;
  std::vector<Piece> pieces_;
};

}  // namespace
}  // namespace spb::apps

SPB_APPLICATION(setup) { return std::make_unique<spb::apps::Bzip2>(setup); }
