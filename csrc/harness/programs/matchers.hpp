// The ways to tell which input line a program's output line answers.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "harness/core/chain_stream.hpp"
#include "harness/core/summary.hpp"
#include "harness/programs/wire.hpp"

namespace spb::detail {

/// One thread calls sending() and sent(), while another calls the rest.
class Matcher : public Interface {
 public:
  /// Returns the stream that has the input's batches.
  [[nodiscard]] virtual ChainStream& input() noexcept = 0;
  /// Is told of a batch's lines before they are sent, since their answers may come at once.
  virtual void sending(BatchHandle batch, std::string_view lines) = 0;
  virtual void sent(BatchHandle batch) { input().finish(batch); }
  /// Adds the stamps of the answers to `runs`. Returns how many of the lines count as results.
  /// Throws WrongOutput for a line that cannot be an answer.
  virtual std::uint64_t match(std::string_view lines, std::vector<ResultRun>& runs) = 0;
  /// Is called after the answers of the last match() have been recorded.
  virtual void recorded() {}

  /// Returns the number of input lines that have been answered, if the matcher knows it.
  [[nodiscard]] virtual std::optional<std::uint64_t> answered() { return std::nullopt; }
  /// Whether the input's batches are finished by their answers, and no longer when they are sent.
  [[nodiscard]] virtual bool finishes_batches() const noexcept { return false; }
  /// Whether no more output is to come for the lines that have been sent.
  [[nodiscard]] virtual bool is_complete() { return false; }
  /// Returns the share of the input of which the output does not show that it has been processed.
  /// `wrote_after_input` says whether any output came after the input had ended.
  [[nodiscard]] virtual double share_unconfirmed(bool /*wrote_after_input*/) { return 1; }
  /// Throws WrongOutput if answers are missing at the end of the output.
  virtual void check_end() {}
  /// Adds the digest and the matcher's own figures. The summary has the times of the answers.
  virtual void complete(Summary& summary) = 0;
};

struct MatchSpec {
  std::string how;           // This is "order", "none" or a regular expression.
  std::uint64_t window = 0;  // This many lines' ids are remembered.
};

/// A query's results are matched by their windows, whatever `spec` says.
std::unique_ptr<Matcher> make_matcher(Application& application, const MatchSpec& spec, Wire& wire,
                                      const StreamConfig& config, Context& context);

}  // namespace spb::detail
