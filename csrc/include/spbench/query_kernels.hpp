// A window query as an engine sees it: kernels that work on whole buffers of rows, whose keys and
// values stay opaque. query.hpp makes all of this from a few functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "spbench/application.hpp"
#include "spbench/detail/call_stamp.hpp"
#include "spbench/formatted_results.hpp"
#include "spbench/open_windows.hpp"
#include "spbench/transform.hpp"
#include "spbench/windows.hpp"

namespace spb {

namespace detail {
class QueryTimes;
}

// Each of these types is declared under its name in the first release, which programs may have
// forward-declared. Use the plain names.
struct Head;
class Heads;
struct Scan;
struct Piece;
using RowHeader = Head;
using RowHeaders = Heads;
using TimeScan = Scan;
using BatchSlice = Piece;

/// RowHeader: what an engine can see of a row. A row is a record, or the result of a window.
struct Head {
  static constexpr std::uint32_t kNoItem = std::numeric_limits<std::uint32_t>::max();

  std::uint64_t hash;  ///< The hash of the row's key.
  Time at;             ///< A record's time or position, or the start of a result's window.
  /// The index in its batch of the row's record, or of the record that closed a count window.
  std::uint32_t item;
};

/// RowHeaders: a view of the headers of a row buffer. The view is valid until the buffer changes.
class Heads {
 public:
  Heads(const RowHeader* first, std::size_t stride, std::size_t size) noexcept
      : first_(reinterpret_cast<const char*>(first)), stride_(stride), size_(size) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  const RowHeader& operator[](std::size_t row) const noexcept {
    return *reinterpret_cast<const RowHeader*>(first_ + (row * stride_));
  }

 private:
  const char* first_;
  std::size_t stride_;
  std::size_t size_;
};

/// RowBuffer: rows of one kind. Any number of threads may read a buffer that does not change.
class Parcel : public Interface {
 public:
  enum class Kind : std::uint8_t { records, results };

  [[nodiscard]] RowHeaders headers() const noexcept { return heads(); }
  /// Removes every row, and keeps the memory of up to `spare` rows.
  virtual void clear(std::size_t spare) noexcept = 0;
  /// Moves in the rows of another buffer of the same kind.
  void move_rows_from(RowBuffer& other) {
    absorb(other);
    if (other.path_.ready() > path_.ready()) std::swap(path_, other.path_);
  }
  /// Does the same for two buffers that are sorted, and leaves this one sorted.
  void merge_rows_from(RowBuffer& other) {
    merge(other);
    if (other.path_.ready() > path_.ready()) std::swap(path_, other.path_);
  }
  /// Sorts the rows by `item`, then by `at`, and then by key.
  virtual void sort() = 0;

  // The first release's names of headers() and move_rows_from(). A subclass overrides these.
  [[nodiscard]] virtual RowHeaders heads() const noexcept = 0;
  virtual void absorb(RowBuffer& other) = 0;

  Time length = 1;  ///< The length of the windows whose results the rows are.

 protected:
  virtual void merge(RowBuffer& other) {
    absorb(other);
    sort();
  }

 private:
  friend class detail::QueryTimes;
  detail::CallPath path_;  // When stages are timed, these are the calls that made the rows.
};

/// Indices of rows in a buffer, in rising order.
using RowIndices = std::vector<std::uint32_t>;
using Picks = RowIndices;  ///< The name in the first release.
/// This bit in a row index says that the row is another worker's, and only closes the count windows
/// that end with it.
inline constexpr std::uint32_t kOnlyCloses = 1U << 31U;

/// Calls `use` with each of `indices` or, if that is null, with every index below `size`.
template <class Use>
void for_each_row(const RowIndices* indices, std::size_t size, Use use) {
  const std::size_t count = indices != nullptr ? indices->size() : size;
  for (std::size_t i = 0; i < count; ++i)
    use(indices != nullptr ? (*indices)[i] : static_cast<std::uint32_t>(i));
}

/// The first release's name of for_each_row().
template <class Use>
void for_each_pick(const RowIndices* indices, std::size_t size, Use use) {
  for_each_row<Use&>(indices, size, use);
}

/// Some rows of a buffer, or all of them if `indices` is null.
struct ChosenRows {
  const RowBuffer* buffer;
  const RowIndices* indices = nullptr;
};

/// Share `index` of `count` of the rows of sorted buffers. The shares follow each other in order.
struct SortedShare {
  std::span<const RowBuffer* const> buffers;
  std::size_t index = 0;
  std::size_t count = 1;
};

struct StageSpec {
  enum class Input : std::uint8_t {
    records,
    panes,  ///< Results of tumbling windows, which make up the stage's windows.
    /// Partial results for the stage's windows. All parts of one window come in one buffer.
    parts,
  };
  std::string name;
  Input input = Input::records;
  Grid grid;
  /// The stage gets all records of its keys, and so counts their positions itself.
  bool numbers = false;
  /// The stage shares its grid with no other stage, and its rows may be far out of order.
  bool in_slides = false;
  /// The stage would stay the only one of its name, however many threads the run had.
  bool serial = false;
  /// The engine will sort the stage's results, so the stage should give them in order if it can.
  bool sorted = false;
};

/// The open windows of one worker. One thread at a time calls a stage, in stream order.
class WindowStage : public Interface {
 public:
  /// Folds the chosen rows of `in`, or all rows if `indices` is null, into their windows. Adds to
  /// `out` the result of each count window that the rows close.
  virtual void fold(const RowBuffer& in, const RowIndices* indices, RowBuffer& out) = 0;
  /// Whether the stage has fold_together().
  [[nodiscard]] virtual bool folds_together() const noexcept { return false; }
  /// Does what fold() would do with a sorted buffer of all these results of earlier windows.
  virtual void fold_together(std::span<const ChosenRows> /*parts*/, RowBuffer& /*out*/) {}
  /// Adds to `out` the results of the time windows that end by `watermark`. kEndOfTime closes
  /// windows of any kind.
  virtual void close(Time watermark, RowBuffer& out) = 0;
  /// Once the stream has ended, adds the results of the windows of any kind that end by `end`. The
  /// last call has kEndOfTime.
  virtual void flush_to(Time end, RowBuffer& out) { close(end, out); }
  /// Lets an engine close the windows in steps. A stage of count windows knows them only after a
  /// call of flush_to().
  [[nodiscard]] virtual OpenWindows open_windows() const noexcept { return {}; }
};

/// TimeScan: the event times of a batch's records, including the records that a filter drops.
struct Scan {
  struct Advance {
    std::uint32_t item;
    std::uint32_t input = 0;
    Time time;  ///< This is kEndOfTime where an input ends.
  };
  std::vector<Advance> advances;  ///< Each record whose time is the largest so far.
  Time least = kEndOfTime;        ///< The least time among the records that are not late.
  std::uint64_t late = 0;
};

/// BatchSlice: the records of one input in a batch, from index `from` up to index `to`.
struct Piece {
  std::uint32_t from = 0;
  std::uint32_t to = RowHeader::kNoItem;
  std::uint32_t input = 0;
  Time latest = kStartOfTime;  ///< The input's largest time before the slice.
};

class ResultSink : public Interface {
 public:
  /// Only one thread at a time calls this.
  virtual void write(const RowBuffer& results) = 0;
  /// Works like BatchSink::close. The digest must not depend on the order of the results.
  virtual std::uint64_t close() = 0;

  /// Whether the sink has the next two functions, which together do the work of write().
  [[nodiscard]] virtual bool formats_ahead() const noexcept { return false; }
  /// Several threads may call this at once. `out` must be empty.
  virtual void format(const SortedShare& /*share*/, FormattedResults& /*out*/) const {}
  virtual void write_formatted(const FormattedResults& /*results*/) {}
};

/// An application whose records are mapped, filtered and then gathered in windows.
class SPB_EXPORT Query : public Application {
 public:
  [[nodiscard]] virtual const Windows& windows() const = 0;
  [[nodiscard]] std::unique_ptr<RowBuffer> make_row_buffer(RowBuffer::Kind kind) const {
    return make_parcel(kind);
  }
  /// Whether results for parts of a window can be combined.
  [[nodiscard]] virtual bool combines() const { return false; }
  /// A query that returns any steps is a pipeline of transforms, and has no window stages.
  [[nodiscard]] virtual std::span<const PipelineStep> pipeline() const { return {}; }
  /// Whether a pipeline's results are those of windows, and are to be written in their order.
  [[nodiscard]] virtual bool writes_in_order() const noexcept { return false; }
  /// Adds the slice's rows to `out`, without the late records. Several threads may call this at
  /// once, and it may be called again for the same batch.
  virtual void prepare(const Batch& batch, const BatchSlice& slice, TimeScan& scan,
                       RowBuffer& out) const = 0;
  /// Finds only the advances and the late records. `latest` has each input's largest time before
  /// the batch. Several threads may call this at once, and it may be called again for the same
  /// batch.
  virtual void scan(const Batch& batch, std::span<const Time> latest, TimeScan& found) const = 0;
  /// Replaces each row's time by the row's position among the rows of its key.
  void assign_positions(RowBuffer& records) { number(records); }
  /// Throws InputError if the stage needs results to be combined, and the query cannot combine
  /// them.
  [[nodiscard]] virtual std::unique_ptr<WindowStage> make_stage(const StageSpec& spec) const = 0;
  virtual std::unique_ptr<ResultSink> make_sink() = 0;

  // The first release's names of make_row_buffer() and assign_positions(). A subclass overrides
  // these.
  [[nodiscard]] virtual std::unique_ptr<RowBuffer> make_parcel(RowBuffer::Kind kind) const = 0;
  virtual void number(RowBuffer& records) = 0;
};

}  // namespace spb
