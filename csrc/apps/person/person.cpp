// Finds the faces in each frame of a video, and names them.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <opencv2/imgproc.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/common/csv.hpp"
#include "apps/common/video/video_chain.hpp"
#include "apps/person/detector.hpp"
#include "apps/person/gallery.hpp"
#include "spbench/application.hpp"
#include "spbench/items.hpp"

namespace spb::apps::person {
namespace {

struct Face {
  cv::Rect box;
  Match match;
};

struct Scene : Frame {
  static constexpr std::string_view kColumns = "frame,x,y,width,height,name,distance\n";

  cv::Mat grey;
  std::vector<Face> faces;

  void append_rows(std::string& table, std::uint64_t frame) const {
    for (const auto& [box, match] : faces) {
      append_row(table, frame, box.x, box.y, box.width, box.height, match.name, match.distance);
    }
  }
};

void detect(Detector& detector, Scene& scene) {
  cv::cvtColor(scene.image(), scene.grey, cv::COLOR_BGR2GRAY);
  scene.faces.clear();
  for (const cv::Rect& box : detector.faces(scene.grey))
    scene.faces.push_back({.box = box, .match = {}});
}

void mark(cv::Mat& canvas, const Face& face) {
  const cv::Scalar colour =
      face.match.name == kUnknown ? cv::Scalar(0, 94, 213) : cv::Scalar(178, 114, 0);
  const double scale = std::max(canvas.rows, canvas.cols) / 480.0;
  const int width = std::max(1, cvRound(scale));
  cv::rectangle(canvas, face.box, colour, 2 * width);

  // The name goes below the box, or as near to that as the frame allows.
  const std::string name(face.match.name);
  int descent = 0;
  const cv::Size text = cv::getTextSize(name, cv::FONT_HERSHEY_SIMPLEX, scale / 2, width, &descent);
  const cv::Size plate = text + cv::Size(4 * width, 2 * descent);
  const cv::Point corner(std::min(face.box.x - width, canvas.cols - plate.width),
                         std::min(face.box.br().y, canvas.rows - plate.height));
  cv::rectangle(canvas, {corner, plate}, colour, cv::FILLED);
  cv::putText(canvas, name, corner + cv::Point(2 * width, plate.height - descent),
              cv::FONT_HERSHEY_SIMPLEX, scale / 2, cv::Scalar::all(255), width, cv::LINE_AA);
}

void recognise(const Gallery& gallery, Scene& scene) {
  for (Face& face : scene.faces) {
    face.match = gallery.recognise(scene.grey, face.box);
    mark(scene.canvas(), face);
  }
}

class Person final : public SerialisingVideoChain<Scene> {
 public:
  explicit Person(const Setup& setup)
      : SerialisingVideoChain(setup), params_(setup.params), gallery_(params_) {}

  std::vector<OperatorSpec> operators() override {
    const auto make_detect = [this] {
      return [detector = Detector(params_)](Scene& scene) mutable { detect(detector, scene); };
    };
    return finding_changes<Scene>(
        {each_item_with<Scene>("Detect", make_detect),
         each_item<Scene>("Recognize", [this](Scene& scene) { recognise(gallery_, scene); })});
  }

  [[nodiscard]] Remarks remarks() const override {
    Remarks remarks = VideoChain::remarks();
    gallery_.add_remarks(remarks);
    return remarks;
  }

 protected:
  void pack_findings(const Scene& scene, Packer& out) const override {
    out.value(scene.faces.size());
    for (const auto& [box, match] : scene.faces) {
      out.value(std::array{box.x, box.y, box.width, box.height});
      out.list(match.name);
      out.value(match.distance);
    }
  }
  void unpack_findings(Scene& scene, Unpacker& in) const override {
    scene.faces.resize(in.value<std::size_t>());
    for (auto& [box, match] : scene.faces) {
      const auto sides = in.value<std::array<int, 4>>();
      box = {sides[0], sides[1], sides[2], sides[3]};
      const std::span<const char> name = in.bytes();
      match.name = gallery_.own_copy({name.data(), name.size()});
      in.value(match.distance);
    }
  }

 private:
  Params params_;
  Gallery gallery_;
};

}  // namespace
}  // namespace spb::apps::person

SPB_APPLICATION(setup) {
  cv::setNumThreads(1);  // All parallelism must come from the PPI.
  return std::make_unique<spb::apps::person::Person>(setup);
}
