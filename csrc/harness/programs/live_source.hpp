// The source of a query that is served: the records that another process sends.
#pragma once

#include <memory>
#include <string>
#include <string_view>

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
  static_assert(Wire::kPadding >= InputLines::kPadding);

  /// Records may point into their lines, so batches hold those.
  void receive() {
    input_.owner = nullptr;
    const Wire::Received received = wire_->receive();
    ended_ = received.ended || stopped_();
    input_.unread = received.lines;
    input_.owner = received.owner;
    if (received.owner || received.lines.empty()) return;
    const auto copy = std::make_shared<std::string>(received.lines);
    input_.unread =
        std::string_view(copy->append(InputLines::kPadding, '\0')).substr(0, received.lines.size());
    input_.owner = copy;
  }

  const LineForm* form_;
  Wire* wire_;
  std::function<bool()> stopped_;
  InputLines input_;
  bool ended_ = false;
};

}  // namespace spb::detail
