// What an application implements. An application knows no threads and no clock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spbench/batch.hpp"
#include "spbench/csv_buffer.hpp"
#include "spbench/digest.hpp"
#include "spbench/errors.hpp"
#include "spbench/operator.hpp"
#include "spbench/params.hpp"

namespace spb {

/// What an application's constructor is given. The constructor runs before the clock starts.
struct Setup {
  std::string input_path;         ///< The path is empty for a generated stream.
  std::uint64_t input_items = 0;  ///< The length of a generated stream.
  std::string output_path;        ///< The path is empty when only the digest is kept.
  bool in_memory = false;         ///< Load the input now, and write the output in BatchSink::close.
  /// The run is the unmeasured reference run of `-test-result`. Verify the output by other means
  /// than the operators, and throw WrongOutput if it is wrong.
  bool checking = false;
  std::uint64_t seed = 0;
  Params params;
  /// Where to write a CSV table of what was found, for an application whose output is not itself a
  /// table. The path is empty when no table is wanted.
  std::string table_path;
  /// A folder for what is worth keeping between runs. It belongs to this build of this application,
  /// may not exist yet, and may be in use by other runs.
  std::string cache_folder;
  /// Tells an application that can be either a query or a pipeline of transforms to be the
  /// pipeline.
  bool prefers_pipeline = false;
  /// The largest number of items that the run reads of a generated stream. The stream loops if this
  /// is above `input_items`.
  std::uint64_t most_items = ~std::uint64_t{0};
  /// `note(name, value)` stores a figure of the application's own with the run, as the column
  /// `note_<name>`. A later value replaces an earlier one. Any thread may call it, until the sink
  /// has been closed. It takes a lock, and does nothing on a worker rank.
  std::function<void(const std::string&, double)> note = [](const std::string&, double) {};
  /// If this is set, a query's sink calls it with whole lines of results, as soon as it has them.
  std::function<void(std::string_view)> on_result_lines = nullptr;
  bool needs_digest = true;  ///< This is false when a query is served.
  /// Several threads read the input, so each NUMA node is worth a copy of it. See numa.hpp.
  bool copies_input_to_nodes = false;
};

/// What an application reports about a run that ended well. The remarks are stored with the run.
struct Remarks {
  struct Warning {
    std::string code;  ///< A stable identifier, without spaces.
    std::string message;
  };
  std::vector<Warning> warnings;
  /// Only an application that reads folders sets this.
  std::optional<std::uint64_t> skipped_files;
};

struct ReadResult {
  std::size_t items = 0;    ///< This is fewer than asked for only at the end of the input.
  std::uint64_t bytes = 0;  ///< The size of those items in the input.
  bool end = false;         ///< Set this with the last item, or a paced run waits for one more.
};

// These classes are not called `Source` and `Sink`, because SPBench's own benchmarks have those
// names in this namespace.
class BatchSource : public Interface {
 public:
  /// Appends up to `count` items to the payload, after the batch.size() items that it holds
  /// already. When batch.size() is 0, the payload is new or recycled, and its contents are stale.
  virtual ReadResult read(Batch& batch, std::size_t count) = 0;
  /// Starts the input again, for `-items` and `-duration`.
  virtual void rewind() = 0;
  /// Returns the number of items in one pass over the input, if that is known.
  [[nodiscard]] virtual std::optional<std::uint64_t> length() const { return std::nullopt; }
};

class BatchSink : public Interface {
 public:
  /// Only one thread at a time calls this.
  virtual void write(Batch& batch) = 0;
  /// Writes what was deferred, and returns the digest of the output. The digest must not depend on
  /// how items were batched. The harness calls this once, after the clock has stopped.
  virtual std::uint64_t close() = 0;
  /// For a Chain without one result per item, returns an entry for each result that the last
  /// write() wrote: the index in the batch of the item that caused it. The indices must not fall.
  [[nodiscard]] virtual std::span<const std::uint32_t> causes() const { return {}; }
};

struct OperatorSpec {
  std::string name;
  OperatorKind kind = OperatorKind::stateless;
  /// The harness calls this once for each replica.
  std::function<std::unique_ptr<Operator>()> make;
  /// For a keyed operator, this returns the key of the item at that index in the batch. A keyed
  /// operator without it runs as a serial one.
  std::function<std::uint64_t(const Batch&, std::size_t)> key = nullptr;
  /// After a filter or a flat-map, a keyed operator works on other rows than the batch's items.
  /// This is then called before a batch is divided, and returns the number of rows. The indices of
  /// `key` and of Operator::process_part are those of the rows.
  std::function<std::size_t(Batch&)> before_parts = nullptr;
  /// This is called once the last part of a divided batch has been processed.
  std::function<void(Batch&)> after_parts = nullptr;
};

/// Lines that another process has sent.
struct InputLines {
  static constexpr std::size_t kPadding = 64;

  std::string_view
      unread;  ///< Each line ends in LF, and kPadding bytes after the last are readable.
  std::shared_ptr<const void> owner;  ///< This keeps the lines in memory.
  std::uint64_t taken = 0;            ///< The number of lines before `unread`.
};

/// An application's items as lines of text, which is how another program gets them.
class LineForm : public Interface {
 public:
  /// Returns the names of a line's fields, with commas between them.
  [[nodiscard]] virtual std::string columns() const = 0;
  /// Returns a line for each item of the batch. The text may be in `lines`, or in the batch.
  virtual std::string_view write(const Batch& batch, CsvBuffer& lines) const = 0;
  /// Takes up to `most` items from the lines, as BatchSource::read does, and returns their number.
  /// Empty lines and headers are passed over. Throws InputError for a wrong line.
  virtual std::size_t read(InputLines& lines, std::size_t most, Batch& batch) const = 0;
};

/// What every kind of application has. Derive from one of the kinds: Chain, or Query. An
/// application outlives the payloads, the source, the operators and the sink that it makes.
class SPB_EXPORT Application : public Interface {
 public:
  virtual std::unique_ptr<Payload> make_payload() = 0;
  virtual std::unique_ptr<BatchSource> make_source() = 0;
  /// The harness calls this once, after the sink has been closed.
  [[nodiscard]] virtual Remarks remarks() const { return {}; }
  /// Returns null if the items have no form as lines.
  [[nodiscard]] virtual const LineForm* line_form() const { return nullptr; }
};

/// An application whose batches go through each of its operators in turn, and then to its sink.
class SPB_EXPORT Chain : public Application {
 public:
  virtual std::vector<OperatorSpec> operators() = 0;
  virtual std::unique_ptr<BatchSink> make_sink() = 0;
  /// Whether the sink needs batches in stream order.
  [[nodiscard]] virtual bool ordered() const { return true; }
  /// A chain that drops or expands items returns false, and its sink overrides causes(). Latency is
  /// then that of the results, each counted from the item that caused it.
  [[nodiscard]] virtual bool one_result_per_item() const { return true; }
};

}  // namespace spb

/// Makes this plug-in an application. Follow it with a body that returns one:
///
///     SPB_APPLICATION(setup) { return std::make_unique<MyChain>(setup); }
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPB_APPLICATION(setup)                                                              \
  namespace {                                                                               \
  struct SpbApplicationMaker {                                                              \
    static std::unique_ptr<::spb::Application> make(const ::spb::Setup&);                   \
  };                                                                                        \
  }                                                                                         \
  extern "C" SPB_EXPORT ::spb::Application* spb_application_v1(const ::spb::Setup& given) { \
    return SpbApplicationMaker::make(given).release();                                      \
  }                                                                                         \
  std::unique_ptr<::spb::Application> SpbApplicationMaker::make(                            \
      [[maybe_unused]] const ::spb::Setup& setup)
// NOLINTEND(bugprone-macro-parentheses)
