// The last steps of the `wordcount` and `grep` queries, which are the same.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>

#include "spbench/query.hpp"

namespace spb::apps {

/// Counts each Word of the flow in each window.
template <class Words>
std::unique_ptr<Query> count_each(Words words, const std::string& name) {
  return std::move(words)
      .key_by(std::identity(), [](const Word&) { return std::monostate{}; })
      .window()
      .fold(std::uint64_t{0}, [](std::uint64_t& count, std::monostate) { ++count; })
      .combine([](std::uint64_t& count, std::uint64_t more) { count += more; })
      .write(name + ",count",
             [](Lines& line, const Word& word, std::uint64_t count) { line(word, count); });
}

}  // namespace spb::apps
