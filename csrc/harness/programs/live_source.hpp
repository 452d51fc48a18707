// The source of a query that is served: the records that another process sends.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "harness/programs/wire.hpp"
#include "spbench/application.hpp"

namespace spb::detail {

/// A read waits for one record, and takes as many more as have come.
class LiveSource final : public BatchSource {
 public:
  LiveSource(const LineForm& form, Wire& wire, std::function<bool()> stopped)
      : form_(&form), wire_(&wire), stopped_(std::move(stopped)), header_(form.columns()) {}

  ReadResult read(Batch& batch, std::size_t count) override {
    while (next_ == lines_.size() && !ended_) {
      const Wire::Received received = wire_->receive();
      lines_.clear();
      next_ = 0;
      for_each_line(received.lines, [&](std::string_view line) {
        if (!line.empty() && line != header_) lines_.push_back(line);
      });
      ended_ = received.ended || stopped_();
    }
    const auto taken = std::span(lines_).subspan(next_, std::min(count, lines_.size() - next_));
    form_->read(taken, batch);
    next_ += taken.size();
    return {.items = taken.size(), .bytes = 0, .end = ended_ && next_ == lines_.size()};
  }
  void rewind() override {}

 private:
  const LineForm* form_;
  Wire* wire_;
  std::function<bool()> stopped_;
  std::string header_;
  std::vector<std::string_view> lines_;
  std::size_t next_ = 0;
  bool ended_ = false;
};

}  // namespace spb::detail
