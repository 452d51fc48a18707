#include "harness/windows/query_adapter.hpp"

#include <utility>

#include "harness/windows/window_stream.hpp"

namespace spb::detail {
namespace {

class QueryAdapter final : public StreamAdapter {
 public:
  QueryAdapter(Query& query, const StreamConfig& config, Context& context, DriveQuery drive)
      : stream_(query, config, context), drive_(std::move(drive)) {}

  [[nodiscard]] ChainStream& input() noexcept override { return stream_.input(); }
  void drive() override { drive_(stream_); }
  void complete(Summary& summary) override { stream_.complete(summary); }

 private:
  WindowStream stream_;
  DriveQuery drive_;
};

}  // namespace

MakeAdapter adapt_queries(DriveQuery drive) {
  return [drive = std::move(drive)](Application& application, const StreamConfig& config,
                                    Context& context) -> std::unique_ptr<StreamAdapter> {
    auto* query = dynamic_cast<Query*>(&application);
    if (query == nullptr) return nullptr;
    return std::make_unique<QueryAdapter>(*query, config, context, drive);
  };
}

}  // namespace spb::detail
