// The source and the sink of an application that annotates a video.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <opencv2/core.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "apps/common/video/video_input.hpp"
#include "apps/common/video/video_writer.hpp"
#include "spbench/application.hpp"
#include "spbench/items.hpp"
#include "spbench/memory.hpp"
#include "spbench/output_file.hpp"
#include "spbench/serialise.hpp"

namespace spb::apps {

template <class Item>
class FrameSource final : public BatchSource {
 public:
  explicit FrameSource(VideoInput& input) : input_(&input) {}

  ReadResult read(Batch& batch, std::size_t count) override {
    ReadResult result;
    for (; result.items < count && !input_->at_end(); ++result.items) {
      Frame& frame = Items<Item>::place(batch, result.items);
      input_->read(frame);
      result.bytes += bytes_of(frame.image());
    }
    result.end = input_->at_end();
    return result;
  }
  void rewind() override { input_->rewind(); }
  [[nodiscard]] std::optional<std::uint64_t> length() const override { return input_->length(); }

 private:
  VideoInput* input_;
};

/// The sink's digest covers the frames' pixels, so it does not depend on a codec.
template <class Item>
class FrameSink final : public BatchSink {
 public:
  FrameSink(const Setup& setup, const VideoInput& input)
      : table_(setup.table_path, setup.in_memory),
        deferring_(setup.in_memory),
        digest_(input.loaded_bytes() / 2) {
    table_.write(Item::kColumns);
    if (setup.output_path.empty()) return;
    video_.emplace(setup.output_path, input.size(), input.frames_per_second());
    bytes_left_ = available_memory();
  }

  void write(Batch& batch) override {
    std::uint64_t number = batch.first_item();
    std::string rows;
    for (const Item& item : Items<Item>::of(batch)) {
      const cv::Mat& image = item.result();
      &image == &item.image() ? item.add_to(digest_) : digest_.add(pixels_of(image));
      if (table_.wanted()) item.append_rows(rows, number++);
      if (video_ && deferring_) defer(image);
      if (video_ && !deferring_) video_->write(image);
    }
    table_.write(rows);
  }

  std::uint64_t close() override {
    if (video_) {
      for (const cv::Mat& image : deferred_) video_->write(image);
      video_->close();
    }
    table_.close();
    return digest_.value();
  }

 private:
  void defer(const cv::Mat& image) {
    if (bytes_of(image) > bytes_left_) {
      throw InputError("-in-memory holds the frames of -output until the end, and " +
                       std::to_string(deferred_.size()) +
                       " have filled the memory. Shorten the run, or drop one of the two flags.");
    }
    bytes_left_ -= bytes_of(image);
    deferred_.push_back(image.clone());
  }

  OutputFile table_;
  bool deferring_;
  std::optional<VideoWriter> video_;
  std::vector<cv::Mat> deferred_;
  std::uint64_t bytes_left_ = 0;
  DeferredDigest digest_;
};

/// Makes the last operator also list what was drawn on each frame, which spares the sink from
/// hashing a loaded frame while the clock runs.
template <class Item>
std::vector<OperatorSpec> finding_changes(std::vector<OperatorSpec> operators) {
  class Last final : public Operator {
   public:
    explicit Last(std::unique_ptr<Operator> own) : own_(std::move(own)) {}
    void process(Batch& batch) override {
      own_->process(batch);
      for (Item& item : Items<Item>::of(batch)) item.find_changes();
    }

   private:
    std::unique_ptr<Operator> own_;
  };
  OperatorSpec& last = operators.back();
  if (last.kind == OperatorKind::stateless)
    last.make = [make = last.make] { return std::make_unique<Last>(make()); };
  return operators;
}

/// `Item` derives from Frame. It has `kColumns`, the header line of its table, and `append_rows`.
template <class Item>
class VideoChain : public Chain {
 public:
  explicit VideoChain(const Setup& setup) : setup_(setup), input_(setup) {}

  std::unique_ptr<Payload> make_payload() final { return std::make_unique<Items<Item>>(); }
  std::unique_ptr<BatchSource> make_source() final {
    return std::make_unique<FrameSource<Item>>(input_);
  }
  std::unique_ptr<BatchSink> make_sink() final {
    return std::make_unique<FrameSink<Item>>(setup_, input_);
  }
  [[nodiscard]] Remarks remarks() const override {
    Remarks remarks;
    input_.add_remarks(remarks);
    return remarks;
  }

 private:
  Setup setup_;
  VideoInput input_;
};

/// A video chain whose operators draw on the frame. The frame therefore travels to a worker rank
/// and back, and returns with what the operators found.
template <class Item>
class SerialisingVideoChain : public SerialisingChain<Item, VideoChain<Item>> {
 public:
  using SerialisingChain<Item, VideoChain<Item>>::SerialisingChain;

 protected:
  virtual void pack_findings(const Item& item, Packer& out) const = 0;
  virtual void unpack_findings(Item& item, Unpacker& in) const = 0;

  void pack_input(const Item& item, Packer& out) const final { item.pack_image(out); }
  void unpack_input(Item& item, Unpacker& in) const final { item.unpack_image(in); }
  void pack_result(const Item& item, Packer& out) const final {
    item.pack_image(out);
    pack_findings(item, out);
  }
  void unpack_result(Item& item, Unpacker& in) const final {
    item.unpack_image(in);
    unpack_findings(item, in);
  }
};

}  // namespace spb::apps
