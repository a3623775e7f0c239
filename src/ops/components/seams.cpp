#include "ops/components/seams.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/check.hpp"

namespace voxlane {

void Seams::add_slab(std::uint32_t labels, const Labels& first_face, Labels last_face) {
  const std::uint32_t known = label_count();
  if (labels > std::numeric_limits<std::uint32_t>::max() - known) {
    fail("components: there are more objects than uint32 can number");
  }
  parents_.resize(parents_.size() + labels);
  std::iota(parents_.end() - labels, parents_.end(), known + 1);
  const int64_t rows = std::ssize(last_face_) / width_;
  const int64_t reach = is_full_ ? 1 : 0;
  for (int64_t y = 0; y < rows; ++y) {
    for (int64_t other = std::max<int64_t>(y - reach, 0); other <= std::min(y + reach, rows - 1);
         ++other) {
      join_rows(&last_face_[other * width_], &first_face[y * width_]);
    }
  }
  last_face_ = std::move(last_face);
}

void Seams::join_rows(const std::uint32_t* before, const std::uint32_t* after) {
  const int64_t reach = is_full_ ? 1 : 0;
  std::pair<std::uint32_t, std::uint32_t> joined;
  for (int64_t x = 0; x < width_; ++x) {
    if (after[x] == 0) continue;
    for (int64_t other = std::max<int64_t>(x - reach, 0); other <= std::min(x + reach, width_ - 1);
         ++other) {
      const std::pair labels(before[other], after[x]);
      if (labels.first == 0 || labels == joined) continue;
      joined = labels;
      const std::uint32_t a = root_of(labels.first);
      const std::uint32_t b = root_of(labels.second);
      parents_[std::max(a, b)] = std::min(a, b);
    }
  }
}

std::uint32_t Seams::root_of(std::uint32_t label) {
  while (parents_[label] != label) label = parents_[label] = parents_[parents_[label]];
  return label;
}

Seams::Labels Seams::final_labels() const {
  Labels labels(parents_.size());
  std::uint32_t objects = 0;
  for (std::size_t i = 1; i < labels.size(); ++i) {
    labels[i] = parents_[i] == i ? ++objects : labels[parents_[i]];
  }
  return labels;
}

}  // namespace voxlane
