// A window query as an engine sees it: kernels that work on whole parcels of rows, whose keys and
// values stay opaque. query.hpp makes all of this from a few functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "spbench/application.hpp"
#include "spbench/transform.hpp"
#include "spbench/windows.hpp"

namespace spb {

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

/// What an engine can see of a row, which is a record or what a window's function made of some.
struct Head {
  static constexpr std::uint32_t kNoItem = std::numeric_limits<std::uint32_t>::max();

  std::uint64_t hash;  ///< Of its key.
  Time at;             ///< Its time or position, or else its window's start.
  std::uint32_t
      item;  ///< The place in the batch of its record, or of the one that closed a count window.
};

/// Valid until its parcel changes.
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

/// Rows of one kind. Any number of threads may read one that does not change.
class Parcel : public Interface {
 public:
  enum class Kind : std::uint8_t { records, results };

  [[nodiscard]] RowHeaders headers() const noexcept { return heads(); }
  /// It keeps the memory of up to that many rows.
  virtual void clear(std::size_t spare) noexcept = 0;
  /// Moves in the rows of another of its kind.
  void move_rows_from(RowBuffer& other) { absorb(other); }
  /// By item, then by start, then by key.
  virtual void sort() = 0;

  // The first release's names of headers() and move_rows_from(). A subclass overrides these.
  [[nodiscard]] virtual RowHeaders heads() const noexcept = 0;
  virtual void absorb(RowBuffer& other) = 0;

  Time length = 1;  ///< Of the windows that its rows are the results of.
};

/// Places of rows in a parcel, in rising order.
using RowIndices = std::vector<std::uint32_t>;
using Picks = RowIndices;  ///< The name in the first release.
/// On a place: the row is another worker's, and only closes the count windows that end with it.
inline constexpr std::uint32_t kOnlyCloses = 1U << 31U;

/// Calls `use` with each of the picks, or with no picks each place below `size`.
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

struct StageSpec {
  enum class Input : std::uint8_t {
    records,
    panes,  ///< Results of tumbling windows, which make up its own.
    parts,  ///< Results for shares of its own windows. All of one window's come in one parcel.
  };
  std::string name;
  Input input = Input::records;
  Grid grid;
  bool numbers = false;  ///< It gets all records of its keys, and so counts their positions itself.
  bool in_slides =
      false;  ///< Its grid is shared with no other, and its rows may be far out of order.
};

/// The open windows of one worker. It is called by one thread at a time, in stream order.
class WindowStage : public Interface {
 public:
  /// Adds to `out` the result of each count window that the rows close.
  virtual void fold(const RowBuffer& in, const RowIndices* indices, RowBuffer& out) = 0;
  /// The same for the time windows that end by `watermark`. kEndOfTime closes windows of any kind.
  virtual void close(Time watermark, RowBuffer& out) = 0;
};

/// The times of a batch's records, those that a filter drops included.
struct Scan {
  struct Advance {
    std::uint32_t item;
    std::uint32_t input = 0;
    Time time;  ///< kEndOfTime where an input ends.
  };
  std::vector<Advance> advances;  ///< Each record whose time is the largest so far.
  Time least = kEndOfTime;        ///< Of those that are not late.
  std::uint64_t late = 0;
};

/// Those of a batch's records, from one place up to another, that belong to one input.
struct Piece {
  std::uint32_t from = 0;
  std::uint32_t to = RowHeader::kNoItem;
  std::uint32_t input = 0;
  Time latest = kStartOfTime;  ///< The input's largest time before them.
};

class ResultSink : public Interface {
 public:
  /// Called by one thread at a time.
  virtual void write(const RowBuffer& results) = 0;
  /// As BatchSink::close. The digest does not depend on the order of the results.
  virtual std::uint64_t close() = 0;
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
  /// If it has any, it is a pipeline of transforms, and has no stages.
  [[nodiscard]] virtual std::span<const PipelineStep> pipeline() const { return {}; }
  /// Adds the piece's rows to `out`, without late records. It is safe from several threads, and may
  /// be called again for one batch.
  virtual void prepare(const Batch& batch, const BatchSlice& slice, TimeScan& scan,
                       RowBuffer& out) const = 0;
  /// Only the advances and the late records. `latest` has each input's largest time before the
  /// batch.
  virtual void scan(const Batch& batch, std::span<const Time> latest, TimeScan& found) const = 0;
  /// Replaces each row's time by its position among those of its key.
  void assign_positions(RowBuffer& records) { number(records); }
  /// Throws InputError if it needs results to be combined, and the query cannot do that.
  [[nodiscard]] virtual std::unique_ptr<WindowStage> make_stage(const StageSpec& spec) const = 0;
  virtual std::unique_ptr<ResultSink> make_sink() = 0;

  // The first release's names of make_row_buffer() and assign_positions(). A subclass overrides
  // these.
  [[nodiscard]] virtual std::unique_ptr<RowBuffer> make_parcel(RowBuffer::Kind kind) const = 0;
  virtual void number(RowBuffer& records) = 0;
};

}  // namespace spb
