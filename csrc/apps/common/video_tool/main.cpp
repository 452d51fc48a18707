// Converts between a video file and raw RGB frames, for preparing input classes.
//
//     tool_video decode FILE WIDTH HEIGHT        to standard output, scaled
//     tool_video encode FILE WIDTH HEIGHT FPS    from standard input
#include <cstdio>
#include <exception>
#include <iostream>
#include <opencv2/imgproc.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "apps/common/video/video_input.hpp"
#include "apps/common/video/video_reader.hpp"
#include "apps/common/video/video_writer.hpp"

namespace spb::apps {
namespace {

void decode_video(const std::string& path, cv::Size size) {
  cv::Mat frame;
  cv::Mat scaled;
  for (VideoReader reader(path); !reader.at_end();) {
    reader.read(frame);
    cv::resize(frame, scaled, size, 0, 0,
               size.height < frame.rows ? cv::INTER_AREA : cv::INTER_CUBIC);
    cv::cvtColor(scaled, scaled, cv::COLOR_BGR2RGB);
    if (std::fwrite(scaled.data, bytes_of(scaled), 1, stdout) != 1) {
      throw std::runtime_error("cannot write to standard output");
    }
  }
}

void encode_video(const std::string& path, cv::Size size, double frames_per_second) {
  VideoWriter writer(path, size, frames_per_second);
  for (cv::Mat frame(size, CV_8UC3); std::fread(frame.data, bytes_of(frame), 1, stdin) == 1;) {
    cv::cvtColor(frame, frame, cv::COLOR_RGB2BGR);
    writer.write(frame);
  }
  writer.close();
}

}  // namespace
}  // namespace spb::apps

int main(int count, char** given) {
  try {
    const std::vector<std::string> words(given, given + count);
    const cv::Size size(std::stoi(words.at(3)), std::stoi(words.at(4)));
    if (words[1] == "decode") {
      spb::apps::decode_video(words[2], size);
    } else {
      spb::apps::encode_video(words[2], size, std::stod(words.at(5)));
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
