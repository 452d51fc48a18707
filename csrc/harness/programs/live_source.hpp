// The source of a query that is served: the records that another process sends.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "harness/programs/wire.hpp"
#include "spbench/application.hpp"

namespace spb::detail {

/// A read waits for one line, and takes as many more as have come.
class LiveSource final : public BatchSource {
 public:
  LiveSource(const LineForm& form, Wire& wire, std::function<bool()> stopped)
      : form_(&form), wire_(&wire), stopped_(std::move(stopped)) {}

  ReadResult read(Batch& batch, std::size_t count) override {
    std::size_t items = 0;
    do {  // NOLINT(cppcoreguidelines-avoid-do-while): a recycled batch is emptied by a read
      while (input_.unread.empty() && !ended_) receive();
      items = form_->read(input_, count, batch);
    } while (items == 0 && !ended_);
    return {.items = items, .bytes = 0, .end = ended_ && input_.unread.empty()};
  }
  void rewind() override {}

 private:
  /// Records may point into their lines, so the lines are copied to a buffer that batches share.
  void receive() {
    const Wire::Received received = wire_->receive();
    ended_ = received.ended || stopped_();
    if (received.lines.empty()) return;
    input_.owner = nullptr;
    auto unused = std::ranges::find(buffers_, 1, &std::shared_ptr<std::string>::use_count);
    if (unused == buffers_.end()) unused = buffers_.insert(unused, std::make_shared<std::string>());
    (*unused)->assign(received.lines).append(InputLines::kPadding, '\0');
    input_.owner = *unused;
    input_.unread = std::string_view(**unused).substr(0, received.lines.size());
  }

  const LineForm* form_;
  Wire* wire_;
  std::function<bool()> stopped_;
  std::vector<std::shared_ptr<std::string>> buffers_;
  InputLines input_;
  bool ended_ = false;
};

}  // namespace spb::detail
