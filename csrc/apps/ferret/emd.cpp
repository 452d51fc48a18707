#include "apps/ferret/emd.hpp"

#include <opencv2/imgproc.hpp>

namespace spb::apps::ferret {
namespace {

/// OpenCV lays a signature out as we do: a row for each region, with the weight first.
cv::Mat as_rows(const Signature& signature) {
  static_assert(sizeof(Part) == (1 + kDimensions) * sizeof(float));
  return {static_cast<int>(signature.size()), 1 + kDimensions, CV_32F,
          const_cast<Part*>(signature.data())};
}

}  // namespace

float earth_movers_distance(const Signature& one, const Signature& other) {
  // OpenCV fails an assertion if every distance is 0, as between two plain photos of one colour.
  if (one == other) return 0;
  return cv::EMD(as_rows(one), as_rows(other), cv::DIST_L2);
}

}  // namespace spb::apps::ferret
