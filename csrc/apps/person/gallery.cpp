#include "apps/person/gallery.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <opencv2/imgproc.hpp>
#include <set>
#include <system_error>

#include "apps/person/detector.hpp"

namespace spb::apps::person {
namespace {

// Distances grow as a face has fewer pixels, so all faces are scaled to one size to share one
// threshold.
constexpr int kPortraitSide = 96;
// The portrait is this much larger than the detector's box, to take in hair and jaw, which tell
// strangers apart.
constexpr double kPortraitMargin = 1.35;

cv::Mat portrait(const cv::Mat& grey, const cv::Rect& face, double zoom = 1, double degrees = 0) {
  cv::Point2d centre = cv::Point2d(face.tl() + face.br()) / 2;
  double scale = kPortraitSide / (face.width * kPortraitMargin * zoom);
  cv::Mat source = grey;
  // A large face is halved first, or its pixels would be sampled and not averaged.
  while (scale < 0.7) {
    cv::Mat half;
    cv::pyrDown(source, half);
    source = half;
    scale *= 2;
    centre /= 2;
  }
  cv::Mat transform = cv::getRotationMatrix2D(centre, degrees, scale);
  transform.col(2) += cv::Mat(cv::Point2d(kPortraitSide / 2.0, kPortraitSide / 2.0) - centre);
  cv::Mat result;
  cv::warpAffine(source, result, transform, {kPortraitSide, kPortraitSide}, cv::INTER_LINEAR,
                 cv::BORDER_REPLICATE);
  return result;
}

}  // namespace

Gallery::Gallery(const Params& params)
    : threshold_(params.number("threshold")), ratio_(params.number("ratio")) {
  const auto setting = [&](const char* name) { return static_cast<int>(params.integer(name)); };
  model_ = cv::face::LBPHFaceRecognizer::create(setting("radius"), setting("points"),
                                                setting("grid"), setting("grid"));
  Detector detector(params);
  const std::string& folder = params.text("train");
  for (const PhotoFile& file : list_photos(folder, skipped_)) {
    try {
      const std::size_t slash = file.name.find('/');
      if (slash == std::string::npos) throw BadPhoto("not in a person's subfolder");
      cv::Mat grey;
      cv::cvtColor(read_photo(file.path), grey, cv::COLOR_BGR2GRAY);
      const auto face = detector.subject(grey);
      if (!face) throw BadPhoto("no face was found in it");
      learn(file.name.substr(0, slash), grey, *face);
    } catch (const BadPhoto& reason) {
      skipped_.add(file.path, reason.what());
    }
  }
  if (names_.empty()) {
    throw InputError("-param train: " + folder +
                     " has no photo of a face to train on. It needs a subfolder of photos for each "
                     "person." +
                     skipped_.examples());
  }
  std::set<std::string> subfolders;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (std::error_code ignored; entry.is_directory(ignored))
      subfolders.insert(entry.path().filename());
  }
  for (const std::string& name : subfolders) {
    if (name.starts_with('.') || std::ranges::count(names_, name) != 0) continue;
    untrained_.append(untrained_.empty() ? "" : ", ").append(name);
  }
}

// Each face is learnt at several zooms and angles, because heads tilt, the detector's boxes vary,
// and LBPH allows for neither.
void Gallery::learn(const std::string& name, const cv::Mat& grey, const cv::Rect& face) {
  // The photos come sorted by person.
  if (names_.empty() || names_.back() != name) names_.push_back(name);
  std::vector<cv::Mat> views;
  for (const double zoom : {0.9, 1.0, 1.1}) {
    for (const double degrees : {-12, 0, 12}) views.push_back(portrait(grey, face, zoom, degrees));
  }
  model_->update(views, std::vector<int>(views.size(), static_cast<int>(names_.size()) - 1));
}

Match Gallery::recognise(const cv::Mat& grey, const cv::Rect& face) const {
  const auto collector = cv::face::StandardCollector::create();
  model_->predict(portrait(grey, face), collector);
  const int label = collector->getMinLabel();
  const double distance = collector->getMinDist();
  // A stranger is about as far from one person as from the next.
  const bool stands_out = std::ranges::all_of(collector->getResultsMap(), [&](const auto& other) {
    return other.first == label || distance <= ratio_ * other.second;
  });
  // If the gallery has only one person, the threshold takes the place of the distance to the next
  // person.
  const bool known = stands_out && distance <= threshold_ * (names_.size() == 1 ? ratio_ : 1);
  return {.name = known ? names_.at(static_cast<std::size_t>(label)) : kUnknown,
          .distance = distance};
}

std::string_view Gallery::own_copy(std::string_view name) const {
  if (name == kUnknown) return kUnknown;
  const auto found = std::ranges::find(names_, name);
  if (found == names_.end()) {
    throw InputError("-param train: the ranks do not all have the same people in it.");
  }
  return *found;
}

void Gallery::add_remarks(Remarks& remarks) const {
  skipped_.add_remarks(remarks);
  if (untrained_.empty()) return;
  remarks.warnings.push_back({.code = "person_not_trained",
                              .message = "These subfolders of the training set have no usable "
                                         "photo, so nobody is given their names: " +
                                         untrained_ + "."});
}

}  // namespace spb::apps::person
