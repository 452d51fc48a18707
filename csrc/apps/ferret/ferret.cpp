// Finds, for each photo, the photos of a corpus that look most like it.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <opencv2/core.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/common/csv.hpp"
#include "apps/ferret/corpus.hpp"
#include "apps/ferret/queries.hpp"
#include "apps/ferret/search.hpp"
#include "spbench/application.hpp"
#include "spbench/items.hpp"
#include "spbench/output_file.hpp"
#include "spbench/serialise.hpp"

namespace spb::apps::ferret {
namespace {

struct Query {
  std::string_view name;
  std::vector<char> sent_name;           // On a worker rank, `name` points into this.
  const Thumbnail* thumbnail = nullptr;  // This points to `buffer`, or to a loaded thumbnail.
  std::unique_ptr<Thumbnail> buffer;
  Regions regions;
  Signature signature;
  std::vector<std::uint32_t> candidates;
  std::vector<Result> results;
};

class QuerySource final : public BatchSource {
 public:
  explicit QuerySource(const Queries& queries) : queries_(&queries) {}

  ReadResult read(Batch& batch, std::size_t count) override {
    const auto& photos = queries_->photos();
    ReadResult result{.items = std::min(count, photos.size() - next_)};
    for (std::size_t offset = 0; offset < result.items; ++offset, ++next_) {
      Query& query = Items<Query>::place(batch, offset);
      query.name = photos[next_].file.name;
      query.thumbnail = &queries_->read(next_, query.buffer);
      result.bytes += photos[next_].bytes;
    }
    result.end = next_ == photos.size();
    return result;
  }
  void rewind() override { next_ = 0; }
  [[nodiscard]] std::optional<std::uint64_t> length() const override {
    return queries_->photos().size();
  }

 private:
  const Queries* queries_;
  std::size_t next_ = 0;
};

class ResultSink final : public BatchSink {
 public:
  ResultSink(const Setup& setup, const Corpus& corpus) : corpus_(&corpus), output_(setup) {
    output_.write(std::string_view("query,rank,photo,distance\n"));
  }

  void write(Batch& batch) override {
    for (const Query& query : Items<Query>::of(batch)) {
      rows_.clear();
      std::string shown;
      for (std::size_t rank = 0; const auto& [distance, photo] : query.results) {
        const std::string& name = corpus_->names[photo];
        append_row(rows_, ExactText{query.name}, ++rank, ExactText{name}, distance);
        if (output_.wanted()) append_row(shown, query.name, rank, name, distance);
      }
      output_.write(shown);
      sum_ += Digest::of(rows_);
    }
  }
  std::uint64_t close() override {
    output_.close();
    return sum_;
  }

 private:
  const Corpus* corpus_;
  OutputFile output_;
  std::string rows_;
  std::uint64_t sum_ = 0;
};

/// Finds the corpus's photo with the query's name. That photo ranks first among equal distances,
/// because a corpus may hold the same picture twice.
std::optional<std::uint32_t> photo_of_same_name(const Query& query, const Corpus& corpus) {
  const auto found = std::ranges::lower_bound(corpus.names, query.name);
  if (found == corpus.names.end() || *found != query.name) return std::nullopt;
  return found - corpus.names.begin();
}

Search make_search(const Corpus& corpus, const Params& params) {
  const auto count = [&](const char* name) {
    return static_cast<std::size_t>(params.integer(name));
  };
  const Lsh::Shape shape{.tables = count("tables"),
                         .probes = count("probes"),
                         .slot_width = static_cast<float>(params.number("slot_width"))};
  return {corpus.signatures, count("top_k"),
          params.flag("exhaustive") ? std::nullopt : std::optional(shape)};
}

class Ferret final : public SerialisingChain<Query> {
 public:
  explicit Ferret(const Setup& setup)
      : setup_(setup),
        queries_(setup, skipped_),
        corpus_(load_corpus(setup, skipped_)),
        search_(make_search(corpus_, setup.params)) {}

  std::unique_ptr<Payload> make_payload() override { return std::make_unique<Items<Query>>(); }
  std::unique_ptr<BatchSource> make_source() override {
    return std::make_unique<QuerySource>(queries_);
  }
  std::unique_ptr<BatchSink> make_sink() override {
    return std::make_unique<ResultSink>(setup_, corpus_);
  }
  [[nodiscard]] bool ordered() const override { return false; }

  std::vector<OperatorSpec> operators() override {
    const auto segment = [segmenter = make_segmenter(setup_.params)](Query& query) mutable {
      segmenter.segment(query.thumbnail->rgb, query.regions);
    };
    const auto describe = [](Query& query) {
      extract(query.thumbnail->hsv, query.regions, query.signature);
    };
    const auto probe = [this](Query& query) {
      search_.find_candidates(query.signature, query.candidates);
    };
    const auto rank = [this](Query& query) {
      search_.rank(query.signature, query.candidates, photo_of_same_name(query, corpus_),
                   query.results);
    };
    return {each_item<Query>("Segmentation", segment), each_item<Query>("Extract", describe),
            each_item<Query>("Vectorization", probe), each_item<Query>("Rank", rank)};
  }

  [[nodiscard]] Remarks remarks() const override {
    Remarks remarks{.warnings = corpus_.warnings, .skipped_files = {}};
    skipped_.add_remarks(remarks);
    return remarks;
  }

 protected:
  void pack_input(const Query& query, Packer& out) const override {
    out.list(query.name);
    out.value(*query.thumbnail);
  }
  void unpack_input(Query& query, Unpacker& in) const override {
    in.list(query.sent_name);
    query.name = {query.sent_name.data(), query.sent_name.size()};
    if (!query.buffer) query.buffer = std::make_unique<Thumbnail>();
    in.value(*query.buffer);
    query.thumbnail = query.buffer.get();
  }
  void pack_result(const Query& query, Packer& out) const override {
    out.value(corpus_.names.size());
    out.list(query.results);
  }
  void unpack_result(Query& query, Unpacker& in) const override {
    if (in.value<std::size_t>() != corpus_.names.size()) {
      throw InputError("-param corpus: the ranks do not all have the same photos in it.");
    }
    in.list(query.results);
  }

 private:
  Setup setup_;
  Skipped skipped_;
  Queries queries_;
  Corpus corpus_;
  Search search_;
};

}  // namespace
}  // namespace spb::apps::ferret

SPB_APPLICATION(setup) {
  cv::setNumThreads(1);  // All parallelism must come from the PPI.
  return std::make_unique<spb::apps::ferret::Ferret>(setup);
}
