// The public names of the first release, and the plain aliases that were added for them.
#include <gtest/gtest.h>

#include <type_traits>

#include "fixtures.hpp"
#include "spbench/query.hpp"

// A program may have forward-declared these, so they cannot become aliases themselves.
namespace spb {
class Heads;
class Parcel;
struct Head;
struct Piece;
struct Scan;
}  // namespace spb

namespace spb::detail::testing {
namespace {

static_assert(std::is_same_v<std::tuple<Parcel, Head, Heads, Picks, Piece, Scan, Meanwhile>,
                             std::tuple<RowBuffer, RowHeader, RowHeaders, RowIndices, BatchSlice,
                                        TimeScan, IdleCallback>>);
static_assert(kMostTime == Time{4'611'686'018'427'387'904} && Word::kMostShort == 15 &&
              Windows::kMostSlidesInAWindow == 100'000);

/// A row buffer as a user of the first release would have written it.
struct ReleasedParcel final : Parcel {
  [[nodiscard]] Heads heads() const noexcept override {
    return {rows.data(), sizeof(Head), rows.size()};
  }
  void clear(std::size_t /*spare*/) noexcept override { rows.clear(); }
  void absorb(Parcel& other) override { rows.swap(static_cast<ReleasedParcel&>(other).rows); }
  void sort() override {}
  std::vector<Head> rows;
};

/// Likewise a query. Only the two calls that have aliases do anything.
struct ReleasedQuery final : Query {
  [[nodiscard]] std::unique_ptr<Parcel> make_parcel(Parcel::Kind /*kind*/) const override {
    return std::make_unique<ReleasedParcel>();
  }
  void number(Parcel& records) override {
    static_cast<ReleasedParcel&>(records).rows.push_back({.hash = 0, .at = 7, .item = 0});
  }
  std::unique_ptr<Payload> make_payload() override { return {}; }
  std::unique_ptr<BatchSource> make_source() override { return {}; }
  std::unique_ptr<ResultSink> make_sink() override { return {}; }
  [[nodiscard]] std::unique_ptr<WindowStage> make_stage(const StageSpec&) const override {
    return {};
  }
  [[nodiscard]] const Windows& windows() const override { return own_windows; }
  void prepare(const Batch&, const Piece&, Scan&, Parcel&) const override {}
  void scan(const Batch&, std::span<const Time>, Scan&) const override {}
  Windows own_windows;
};

TEST(ReleasedNames, AnAliasReachesAnOverrideOfTheReleasedName) {
  ReleasedQuery query;
  const auto first = query.make_row_buffer(RowBuffer::Kind::records);
  const auto second = query.make_row_buffer(RowBuffer::Kind::records);
  query.assign_positions(*first);
  second->move_rows_from(*first);
  EXPECT_EQ(first->headers().size(), 0U);
  ASSERT_EQ(second->headers().size(), 1U);
  EXPECT_EQ(second->headers()[0].at, 7);

  struct Hourly final : Transform {
    void process(const Bundle&, Call&) override {}
    [[nodiscard]] Time next_moment(Time watermark) const noexcept override {
      return watermark + 60;
    }
  };
  EXPECT_EQ(Hourly().next_window_end(5), 65);
}

TEST(ReleasedNames, BothLoopsVisitTheChosenRowsOrElseAll) {
  const Picks chosen{1, 4};
  RowIndices seen;
  const auto note = [&](std::uint32_t row) { seen.push_back(row); };
  for_each_pick(&chosen, 9, note);
  for_each_row(&chosen, 9, note);
  for_each_pick(nullptr, 2, note);
  for_each_row(nullptr, 2, note);
  EXPECT_EQ(seen, (RowIndices{1, 4, 1, 4, 0, 1, 0, 1}));
}

TEST(ReleasedNames, TheIdleCallbackGetsTheTimeUntilTheNextArrival) {
  for (const auto next : {&Stream::next_attending, &Stream::next_with_idle_callback}) {
    Trial trial;
    trial.script.length = 3;
    trial.config.rate = Curve(4);
    std::vector<double> waits_s;
    const IdleCallback on_idle = [&](double seconds) {
      waits_s.push_back(seconds);
      return false;
    };
    ASSERT_TRUE(trial.execute([&](Stream& stream) {
      while (const BatchHandle batch = (stream.*next)(on_idle)) process(stream, batch);
    }));
    EXPECT_EQ(waits_s, std::vector(2, to_seconds(250 * kMs)));
  }
}

}  // namespace
}  // namespace spb::detail::testing
