// The parts of a farm, and the sink. A round is not to be touched once its last letter is sent.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "engines/windows/node.hpp"
#include "engines/windows/router.hpp"

namespace spb::detail::windows {

class Collector final : public Node {
 public:
  /// `hands_on`: it is the last, and results need no order, so each worker's go on as they come.
  Collector(bool sorts, bool hands_on) : sorts_(sorts), hands_on_(hands_on) {}

  /// For its emitter, before that sends anything of the round.
  void await(Round& round, std::size_t workers, std::uint64_t ticket) const {
    Cell& cell = round.cell(index);
    cell.awaited = workers;
    cell.letter = {.round = &round, .ticket = ticket, .completes = true};
  }

 protected:
  void arrive(Letter& letter, Outbox& out) override {
    Cell& cell = letter.round->cell(index);
    if (hands_on_) {
      letter.completes = false;
      if (letter.parcel->heads().size() != 0) pass(letter, out);
    } else if (cell.letter.parcel == nullptr) {
      cell.letter.parcel = letter.parcel;
    } else {
      cell.letter.parcel->absorb(*letter.parcel);
    }
    if (--cell.awaited == 0) Node::arrive(cell.letter, out);
  }

  void handle(Letter& letter, Outbox& out) override {
    if (sorts_ && letter.parcel != nullptr) letter.parcel->sort();
    pass(letter, out);
  }

 private:
  void pass(Letter& letter, Outbox& out) {
    letter.ticket = passed_++;
    next.front()->send(letter, out);
  }

  bool sorts_;
  bool hands_on_;
  std::uint64_t passed_ = 0;
};

class Emitter final : public Node {
 public:
  Emitter(Step::Job job, const Grid& grid, std::size_t degree, Rounds& rounds)
      : router(job, grid, degree),
        rounds_(&rounds),
        by_count_(grid.by_count()),
        slide_(grid.slide()),
        tickets_(degree) {}

  Router router;
  Collector* collector = nullptr;
  QueryStream* admits = nullptr;  // if it is the first
  bool numbers = false;

 protected:
  void handle(Letter& letter, Outbox& out) override {
    Round& round = *letter.round;
    if (admits != nullptr) admit(round);
    choose(letter);
    const bool closes = round.closes;
    if (closes) {
      collector->await(round, chosen_.size(), collected_++);
    } else {
      round.holders.fetch_add(chosen_.size(), std::memory_order_relaxed);
    }
    for (const std::uint32_t worker : chosen_) {
      Cell& cell = round.cell(next[worker]->index);
      cell.letter = {.round = &round,
                     .ticket = tickets_[worker]++,
                     .parcel = letter.parcel,
                     .picks = letter.picks};
      if (!router.all_need_all()) {
        cell.picks.swap(router.picks(worker));
        router.picks(worker).clear();
        cell.letter.picks = &cell.picks;
      }
      next[worker]->send(cell.letter, out);
    }
    if (!closes) rounds_->let_go(round);
  }

 private:
  void admit(Round& round) {
    round.watermark = kEndOfTime;
    round.closes = true;
    round.holders.store(1, std::memory_order_relaxed);
    if (!round.batch) return;
    const auto [watermark, closes] = admits->admit(*round.batch, *round.records);
    if (numbers) admits->number(*round.records);
    round.watermark = watermark;
    round.closes = by_count_ ? round.records->heads().size() != 0 : closes;
    if (!closes) return;
    const Time before = std::exchange(closed_to_, watermark);
    rounds_->count_slides(round,
                          before == kStartOfTime
                              ? 1
                              : (std::min(watermark, before + (kMostTime / 2)) - before) / slide_);
  }

  /// Only a time window, or a flush, can close at a worker that gets no row.
  void choose(const Letter& letter) {
    const Round& round = *letter.round;
    const Heads heads = letter.parcel->heads();
    const bool has_rows = letter.picks != nullptr ? !letter.picks->empty() : heads.size() != 0;
    chosen_.clear();
    if (has_rows && !router.all_need_all()) {
      const auto needing = router.route(heads, letter.picks);
      chosen_.assign(needing.begin(), needing.end());
    }
    if ((has_rows && router.all_need_all()) || (round.closes && (!by_count_ || !round.batch))) {
      chosen_.resize(next.size());
      std::iota(chosen_.begin(), chosen_.end(), 0U);
    }
    if (round.closes && chosen_.empty()) chosen_.push_back(0);  // the one way to the collector
  }

  Rounds* rounds_;
  bool by_count_;
  Time slide_;
  Time closed_to_ = kStartOfTime;
  std::vector<std::uint64_t> tickets_;
  std::uint64_t collected_ = 0;
  std::vector<std::uint32_t> chosen_;
};

class Worker final : public Node {
 public:
  Worker(QueryStream& stream, const StageSpec& spec, Rounds& rounds)
      : stream_(&stream),
        stage_(&stream.make_stage(spec)),
        rounds_(&rounds),
        unused_(stream.make_parcel(Parcel::Kind::results)) {}

 protected:
  void handle(Letter& letter, Outbox& out) override {
    Round& round = *letter.round;
    if (!round.closes) {
      stage_->fold(*letter.parcel, letter.picks, *unused_);
      rounds_->let_go(round);
      return;
    }
    std::unique_ptr<Parcel>& results = round.cell(index).results;
    if (!results) results = stream_->make_parcel(Parcel::Kind::results);
    stage_->fold(*letter.parcel, letter.picks, *results);
    if (!round.batch || !stream_->windows().by_count) stage_->close(round.watermark, *results);
    round.keep(round.cell(index));
    letter.parcel = results.get();
    letter.picks = nullptr;
    next.front()->send(letter, out);
  }

 private:
  QueryStream* stream_;
  WindowStage* stage_;
  Rounds* rounds_;
  std::unique_ptr<Parcel> unused_;
};

class SinkNode final : public Node {
 public:
  SinkNode(QueryStream& stream, Rounds& rounds) : stream_(&stream), rounds_(&rounds) {}

 protected:
  void handle(Letter& letter, Outbox& /*out*/) override {
    Round& round = *letter.round;
    if (letter.parcel != nullptr) stream_->emit(*letter.parcel, round.batch);
    if (!letter.completes) return;
    stream_->emitted_to(round.watermark);
    round.clear_results();
    rounds_->retire(round);
  }

 private:
  QueryStream* stream_;
  Rounds* rounds_;
};

}  // namespace spb::detail::windows
