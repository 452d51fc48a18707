// A file of any bytes as records, whose times follow from their positions.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "apps/common/input_file.hpp"
#include "spbench/records.hpp"

namespace spb::apps {

/// A record whose text stays valid for as long as its batch.
struct Text {
  Time time;
  std::string_view text;

  static constexpr const char* kColumns = "time,text";
  static auto fields(auto& each) { return std::tie(each.time, each.text); }
};

class TextSource final : public RecordSource<Text>,
                         RecordMaker<Text> {  // NOLINT(misc-multiple-inheritance)
 public:
  /// Returns the length of record `number`. The record is at the start of `rest`, and at `offset`
  /// in the file. The length is npos if `rest` does not hold the whole record.
  using Cut =
      std::function<std::size_t(std::string_view rest, std::uint64_t offset, std::uint64_t number)>;

  TextSource(const Setup& setup, Cut cut)
      : file_(setup.input_path, setup.in_memory),
        clock_(setup),
        cut_(std::move(cut)),
        in_memory_(setup.in_memory) {
    load();
    if (in_memory_)
      copies_.emplace(std::span(std::to_address(chunk_->records.front().begin()), file_.size()),
                      setup.copies_input_to_nodes);
  }

  ReadResult read(Batch& batch, std::size_t count) override {
    auto& records = Records<Text>::to_fill(batch);
    if (in_memory_) {
      const auto taken = std::span(chunk_->records).subspan(next_);
      count = std::min(count, taken.size());
      records.make_later(*this, position_, count);
      position_ += count;
      next_ += count;
      const auto bytes = count == 0 ? 0 : std::to_address(taken[count - 1].end()) - taken[0].data();
      return {.items = count, .bytes = static_cast<std::uint64_t>(bytes), .end = at_end()};
    }
    ReadResult result;
    while (result.items < count && !at_end()) {
      if (next_ == chunk_->records.size()) load();
      if (records.kept.empty() || records.kept.back() != chunk_) records.kept.push_back(chunk_);
      for (; result.items < count && next_ < chunk_->records.size(); ++result.items) {
        records.owned.push_back({.time = clock_.of(position_++), .text = chunk_->records[next_]});
        result.bytes += chunk_->records[next_++].size();
      }
    }
    result.end = at_end();
    return result;
  }

  void rewind() override {
    next_ = 0;
    if (in_memory_) return;
    offset_ = number_ = 0;
    load();
  }
  [[nodiscard]] std::optional<std::uint64_t> length() const override {
    return in_memory_ ? std::optional(chunk_->records.size()) : std::nullopt;
  }

 private:
  static constexpr std::uint64_t kChunkBytes = 262'144;
  struct Chunk {
    Buffer buffer;
    std::vector<std::string_view> records;
  };

  void make(std::uint64_t first, std::size_t count, std::vector<Text>& out) const override {
    const std::vector<std::string_view>& all = chunk_->records;
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
    const char* const local = copies_.value().local().data();
    for (std::size_t i = 0, place = first % all.size(); i < count; ++i) {
      out.push_back(
          {.time = clock_.of(first + i),
           .text = {local + (all[place].data() - all.front().data()), all[place].size()}});
      place = place + 1 == all.size() ? 0 : place + 1;
    }
  }

  [[nodiscard]] bool at_end() const noexcept {
    return next_ == chunk_->records.size() && offset_ == file_.size();
  }

  /// Loads the next chunk of records. The chunk grows until it holds at least one.
  void load() {
    chunk_ = std::make_shared<Chunk>();
    next_ = 0;
    for (std::uint64_t size = in_memory_ ? file_.size() : kChunkBytes; chunk_->records.empty();
         size *= 2) {
      const bool is_last = size >= file_.size() - offset_;
      const std::span<const char> bytes =
          file_.read(offset_, std::min(size, file_.size() - offset_), chunk_->buffer);
      for (std::string_view rest(bytes.data(), bytes.size()); !rest.empty(); ++number_) {
        const std::size_t length = cut_(rest, offset_, number_);
        if (length == std::string_view::npos && !is_last) break;
        const std::size_t taken = chunk_->records.emplace_back(rest.substr(0, length)).size();
        rest.remove_prefix(taken);
        offset_ += taken;
      }
    }
  }

  InputFile file_;
  EventClock clock_;
  Cut cut_;
  bool in_memory_;
  std::shared_ptr<Chunk> chunk_;
  std::optional<NodeCopies<char>> copies_;
  // Each read writes the next members, while other threads read those above.
  alignas(128) std::size_t next_ = 0;  // The index of the next record in the chunk.
  std::uint64_t offset_ = 0;  // `offset_` and `number_` describe the first record after the chunk.
  std::uint64_t number_ = 0;
  // The position in the stream, which keeps counting when the file loops.
  std::uint64_t position_ = 0;
};

/// Returns the length of `text` up to and including the first line end from offset `least` on, or
/// npos if there is none.
inline std::size_t whole_lines(std::string_view text, std::size_t least = 0) {
  const std::size_t end = text.find('\n', least);
  return end == std::string_view::npos ? end : end + 1;
}

}  // namespace spb::apps
