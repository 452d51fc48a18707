// Turns each frame of a video grey. With frames of 64 x 64, that is about a microsecond of work.
#include <cstdint>
#include <memory>
#include <opencv2/imgproc.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "apps/common/csv.hpp"
#include "apps/common/video/video_chain.hpp"
#include "spbench/items.hpp"

namespace spb::apps::videofilter {
namespace {

struct Filtered : Frame {
  static constexpr std::string_view kColumns = "frame,mean\n";

  cv::Mat grey;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): VideoChain calls the item's own
  [[nodiscard]] const cv::Mat& result() const noexcept { return grey; }
  void append_rows(std::string& table, std::uint64_t frame) const {
    append_row(table, frame, cv::mean(grey)[0]);
  }
};

void to_grey(Filtered& frame) { cv::cvtColor(frame.image(), frame.grey, cv::COLOR_BGR2GRAY); }

class VideoFilter final : public VideoChain<Filtered> {
 public:
  using VideoChain::VideoChain;
  std::vector<OperatorSpec> operators() override { return {each_item<Filtered>("Grey", &to_grey)}; }
};

}  // namespace
}  // namespace spb::apps::videofilter

SPB_APPLICATION(setup) {
  cv::setNumThreads(1);  // All parallelism must come from the PPI.
  return std::make_unique<spb::apps::videofilter::VideoFilter>(setup);
}
