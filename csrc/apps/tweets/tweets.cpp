// The mean sentiment of each window of posts and, where it has changed, the most frequent words.
// `epochs` runs it as the paper's two branches, and the other engines as one query.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "apps/common/text/text_source.hpp"
#include "apps/common/text/words.hpp"
#include "apps/tweets/lexicon.hpp"
#include "spbench/pipeline.hpp"

namespace spb::apps::tweets {
namespace {

constexpr std::size_t kMinLetters = 4;
constexpr std::size_t kTopWords = 5;
constexpr auto kColumns = "posts,sentiment,change,words";

/// The post is what follows a line's last tab, as in VADER's file.
std::string_view post_of(const Text& line) {
  const std::string_view text = line.text.substr(0, line.text.find_last_not_of(" \t\r\n") + 1);
  return text.substr(text.rfind('\t') + 1);
}

template <class Use>
void for_each_long_word(std::string_view post, Use use) {
  for_each_word(post, [&](const Word& word) {
    if (word.text().size() >= kMinLetters) use(word);
  });
}

struct Sentiment {
  std::int64_t posts = 0;
  std::int64_t score = 0;

  Sentiment operator+(const Sentiment& other) const {
    return {.posts = posts + other.posts, .score = score + other.score};
  }
  [[nodiscard]] double mean() const {
    return static_cast<double>(score) / static_cast<double>(1000 * posts);
  }
};

/// Keeps the most frequent words, most frequent first. Equal counts are in alphabetical order.
class Top {
 public:
  void add(const Word& word, std::int64_t count) {
    std::pair entry(-count, word);
    if (word == Word() || (best_.size() == kTopWords && best_.back() < entry)) return;
    best_.insert(std::ranges::upper_bound(best_, entry, std::less()), std::move(entry));
    if (best_.size() > kTopWords) best_.pop_back();
  }
  void add(const Top& other) {
    for (const auto& [count, word] : other.best_) add(word, -count);
  }
  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& each : best_) all.append(all.empty() ? "" : " ").append(each.second.text());
    return all;
  }

 private:
  std::vector<std::pair<std::int64_t, Word>> best_;
};

struct Report {
  Sentiment sentiment;
  std::optional<double> change;  // The change from the window before, if that window had posts.
  bool significant = false;
  std::string words;
};

/// Compares each window's sentiment with that of the window before. The windows must come in order.
class Changes {
 public:
  explicit Changes(const Setup& setup)
      : slide_(Windows::of(setup.params).slide), least_(setup.params.number("change")) {}

  Report next(Time start, const Sentiment& sentiment) {
    Report report{.sentiment = sentiment, .change = {}, .words = {}};
    if (last_start_ == start - slide_) report.change = sentiment.mean() - last_mean_;
    report.significant = report.change && std::abs(*report.change) >= least_;
    last_start_ = start;
    last_mean_ = sentiment.mean();
    return report;
  }

 private:
  Time slide_;
  double least_;
  Time last_start_ = kStartOfTime;
  double last_mean_ = 0;
};

/// Holds each window until the watermark shows that no earlier window can still come.
struct ChangeTransform {
  void process_record(const Sentiment& sentiment, Time start, Emit<Report>& /*emit*/) {
    waiting.emplace(start, sentiment);
  }
  Time process_watermark(Time watermark, Emit<Report>& emit) {
    for (; !waiting.empty() && waiting.begin()->first < watermark; waiting.erase(waiting.begin())) {
      emit(changes.next(waiting.begin()->first, waiting.begin()->second), waiting.begin()->first);
    }
    return watermark;
  }

  Changes changes;
  std::map<Time, Sentiment> waiting;
};

void write_report(Lines& line, const Report& report) {
  line(report.sentiment.posts, report.sentiment.mean(), report.change, report.words);
}

std::unique_ptr<RecordSource<Text>> read_lines(const Setup& setup) {
  return std::make_unique<TextSource>(
      setup, [](std::string_view rest, std::uint64_t, std::uint64_t) { return whole_lines(rest); });
}

bool has_post(const Text& line) { return !post_of(line).empty(); }

std::unique_ptr<Query> make_pipeline(const Setup& setup,
                                     const std::shared_ptr<const Lexicon>& lexicon) {
  const Windows windows = Windows::of(setup.params);
  const auto posts = pipeline(setup, read_lines(setup)).filter(&has_post);
  const auto reports =
      posts
          .map([lexicon](const Text& line) {
            return Sentiment{.posts = 1, .score = lexicon->score(post_of(line))};
          })
          .window(windows)
          .reduce(std::plus())
          .transform<Report>("Change", ChangeTransform{.changes = Changes(setup), .waiting = {}});
  const auto tops =
      posts
          .flat_map<Word>([](const Text& line, const auto& emit) {
            emit(Word());  // The empty word gives a result even to a window with no long word.
            for_each_long_word(post_of(line), emit);
          })
          .group_by(std::identity(), [](const Word&) { return std::int64_t{1}; })
          .window(windows)
          .aggregate(
              std::int64_t{0}, [](std::int64_t& sum, std::int64_t one) { sum += one; },
              [](std::int64_t& sum, std::int64_t more) { sum += more; })
          .window({.window = 1, .slide = windows.slide})
          .aggregate(
              Top{},
              [](Top& top, const std::pair<Word, std::int64_t>& each) {
                top.add(each.first, each.second);
              },
              [](Top& top, const Top& more) { top.add(more); });
  const auto one_key = [](const auto&) { return 0; };
  return reports.filter(&Report::significant)
      .group_by(one_key)
      .join(tops.group_by(one_key), 0,
            [](int, Report report, const Top& top) {
              report.words = top.text();
              return report;
            })
      .unite(reports.filter([](const Report& report) { return !report.significant; }))
      .write(kColumns, &write_report);
}

struct Summary {
  Sentiment sentiment;
  std::unordered_map<std::string, std::int64_t> words;
};

/// This query's sink compares each window with the one before, and so needs `ordered`.
std::unique_ptr<Query> make_query(const Setup& setup,
                                  const std::shared_ptr<const Lexicon>& lexicon) {
  return from(setup, read_lines(setup))
      .filter(&has_post)
      .map(&post_of)
      .window()
      .fold(Summary{},
            [lexicon](Summary& summary, std::string_view post) {
              summary.sentiment =
                  summary.sentiment + Sentiment{.posts = 1, .score = lexicon->score(post)};
              for_each_long_word(
                  post, [&](const Word& word) { ++summary.words[std::string(word.text())]; });
            })
      .combine([](Summary& summary, const Summary& more) {
        summary.sentiment = summary.sentiment + more.sentiment;
        for (const auto& [word, count] : more.words) summary.words[word] += count;
      })
      .write(kColumns, [changes = Changes(setup)](Lines& line, const Summary& summary) mutable {
        Report report = changes.next(line.window_start(), summary.sentiment);
        Top top;
        for (const auto& [word, count] : summary.words) top.add(Word(word), count);
        if (report.significant) report.words = top.text();
        write_report(line, report);
      });
}

}  // namespace
}  // namespace spb::apps::tweets

SPB_APPLICATION(setup) {
  using namespace spb::apps::tweets;  // NOLINT(google-build-using-namespace)
  const auto lexicon = std::make_shared<const Lexicon>(setup.params.text("lexicon"));
  return setup.prefers_pipeline ? make_pipeline(setup, lexicon) : make_query(setup, lexicon);
}
