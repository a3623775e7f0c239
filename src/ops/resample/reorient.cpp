#include <cctype>
#include <cmath>

#include "core/grid.hpp"
#include "ops/gather/gather.hpp"
#include "ops/text/table.hpp"
#include "voxlane/resample.hpp"

namespace voxlane {
namespace {

/// One of the patient's axes (0 for L, 1 for P, 2 for S), and whether it runs the other way.
struct Heading {
  int patient_axis = 0;
  bool is_reversed = false;
};

std::array<Heading, 3> parse_headings(const std::string& letters) {
  std::array<Heading, 3> headings{};
  unsigned seen = 0;
  for (std::size_t i = 0; i < 3 && letters.size() == 3; ++i) {
    const auto letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letters[i])));
    const std::size_t place = std::string_view("LRPASI").find(letter);
    if (place == std::string_view::npos) break;
    headings[i] = {static_cast<int>(place / 2), place % 2 == 1};
    seen |= 1U << place / 2;
  }
  if (seen != 7) {
    fail("reorient: to={} must be three letters: one of L and R, of P and A, and of S and I",
         letters);
  }
  return headings;
}

/// The most aligned pair of an image's axis and the patient's is settled first.
std::array<Heading, 3> nearest_headings(std::array<double, 9> direction) {
  std::array<Heading, 3> headings{};
  std::array<double, 9> alignment{};
  std::ranges::transform(direction, alignment.begin(),
                         [](double cosine) { return std::abs(cosine); });
  for (int round = 0; round < 3; ++round) {
    const auto best = static_cast<int>(std::ranges::max_element(alignment) - alignment.begin());
    headings[best % 3] = {best / 3, direction[best] < 0};
    for (int i = 0; i < 3; ++i) alignment[best / 3 * 3 + i] = alignment[3 * i + best % 3] = -1;
  }
  return headings;
}

}  // namespace

Image reorient(const Image& image, const ReorientOptions& options) {
  const Geometry& old = image.geometry();
  const std::array now = nearest_headings(old.direction);
  std::array wanted = parse_headings(options.to);
  if (old.dimension() == 2) {
    // A slice stays a slice.
    std::ranges::stable_partition(
        wanted, [&](const Heading& each) { return each.patient_axis != now[2].patient_axis; });
  }
  std::array<int, 3> order{};
  for (int axis = 0; axis < 3; ++axis) {
    order[axis] = static_cast<int>(
        std::ranges::find(now, wanted[axis].patient_axis, &Heading::patient_axis) - now.begin());
  }
  Selection selection{permute_axes(old, order)};
  Index first{};
  for (int axis = 0; axis < 3; ++axis) {
    selection.sources[axis] = {order[axis]};
    if (now[order[axis]].is_reversed == wanted[axis].is_reversed) continue;
    first[order[axis]] = old.size[order[axis]] - 1;
    selection.sources[axis].index = [last = first[order[axis]]](int64_t i) { return last - i; };
    for (int i = 0; i < 3; ++i) {
      double& cosine = selection.geometry.direction[3 * i + axis];
      cosine = 0 - cosine;
    }
  }
  selection.geometry.origin = old.point_at(first);
  return selection.geometry == old ? image : gather("reorient", image, selection);
}

namespace {

const TableEntry reorient_entry{
    {"reorient", "Swap and flip axes until they run as near as they can to given directions",
     "As SimpleITK's DICOMOrient: a letter says where an axis runs to, as in DICOM and nibabel, "
     "and not where it comes from, as in ITK's OrientImageFilter. Every voxel keeps its value and "
     "its place in the patient. A 2D image stays 2D. NaN and infinities are kept."},
    reorient,
    {{"to", &ReorientOptions::to, "", "a letter for x, y and z: L or R, P or A, S or I"}}};

}  // namespace
}  // namespace voxlane
