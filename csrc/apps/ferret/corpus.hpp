// The photos that are searched, as signatures that are computed once and kept in a file.
#pragma once

#include <string>
#include <vector>

#include "apps/common/photos/photo_folder.hpp"
#include "apps/ferret/signature.hpp"
#include "spbench/application.hpp"

namespace spb::apps::ferret {

struct Corpus {
  std::vector<std::string> names;  // The names are sorted.
  std::vector<Signature> signatures;
  std::vector<Remarks::Warning> warnings;  // These warnings are about the index file.
};

Segmenter make_segmenter(const Params& params);

/// Reads the folder of the parameter `corpus`. Throws InputError if it has no photo.
Corpus load_corpus(const Setup& setup, Skipped& skipped);

}  // namespace spb::apps::ferret
