// The steps of objects.cpp.

#include "ops/labels/text.hpp"

namespace voxlane {
namespace {

struct MaskStep {
  ImageSource with;
  double value = 0;
};

Image mask_step(const Image& image, const MaskStep& step) {
  if (!step.with) fail("mask: give with=FILE");
  return mask(image, {step.with(), step.value});
}

struct RegionGrowStep {
  std::vector<std::int64_t> seeds;
  std::vector<double> points;
  std::optional<double> lower, upper;
  Connectivity connectivity = RegionGrowOptions{}.connectivity;
};

/// Cuts a list into places of `length` numbers. What they lack is 0.
template <class T>
std::vector<std::array<T, 3>> places_in(std::string_view key, const std::vector<T>& list,
                                        int length) {
  if (list.size() % length != 0) {
    fail("region_grow: {} takes {} numbers for each here, and has {}", key, length, list.size());
  }
  std::vector<std::array<T, 3>> places(list.size() / length);
  for (std::size_t i = 0; i < list.size(); ++i) places[i / length][i % length] = list[i];
  return places;
}

/// Two seeds of a 2D image, written as x,y,0, would pass for three others.
void check_not_triples(const std::vector<std::int64_t>& seeds) {
  if (seeds.empty() || seeds.size() % 3 != 0) return;
  for (std::size_t z = 2; z < seeds.size(); z += 3) {
    if (seeds[z] != 0) return;
  }
  fail(
      "region_grow: a 2D image takes seeds as x,y, and these read as x,y,0 too; if they are "
      "pairs, name one twice");
}

Image region_grow_step(const Image& image, const RegionGrowStep& step) {
  const int dimension = image.geometry().dimension();
  if (dimension == 2) check_not_triples(step.seeds);
  return region_grow(
      image, {places_in("seeds", step.seeds, dimension), places_in("points", step.points, 3),
              step.lower, step.upper, step.connectivity});
}

const std::array object_entries{
    TableEntry{{"mask", "Keep the voxels where another image is not 0",
                "As ITK's MaskImageFilter. Keeps the type. NaN and infinities are kept or replaced "
                "as any value is, and in `with` they are not 0."},
               mask_step,
               {{"with", &MaskStep::with, "", "a scalar image on the same grid"},
                {"value", &MaskStep::value, "", "stands everywhere else"}}},
    TableEntry{
        {"relabel", "Number labels anew, the largest first",
         "As ITK's RelabelComponentImageFilter: equal sizes keep their order. It takes labels, "
         "such as those of `components`, and gives uint32. NaN and infinities are refused."},
        relabel,
        {{"min_size", &RelabelOptions::min_size, "voxels", "smaller labels become 0"}}},
    TableEntry{{"remove_small", "Set a mask's small objects to 0",
                "An object is connected voxels that are not 0. The rest keep their values. NaN and "
                "infinities are foreground."},
               remove_small,
               {{"min_size", &RemoveSmallOptions::min_size, "voxels", "the smallest that stays"},
                {"min_volume", &RemoveSmallOptions::min_volume, "mm³", "the same; mm² in 2D"},
                connectivity_key<RemoveSmallOptions>()}},
    TableEntry{{"keep_largest", "Set all but a mask's largest objects to 0",
                "An object is connected voxels that are not 0. Of equal ones, the first is kept. "
                "NaN and infinities are foreground."},
               keep_largest,
               {{"count", &KeepLargestOptions::count, "", "how many stay"},
                connectivity_key<KeepLargestOptions>()}},
    TableEntry{{"fill_holes", "Fill the background that does not reach the border",
                "As ITK's BinaryFillholeImageFilter; the connectivity is the background's. Keeps "
                "the type. An image of one slice is 2D, and so can have holes. NaN and infinities "
                "count as any other value but 0."},
               fill_holes,
               {connectivity_key<FillHolesOptions>(),
                {"foreground", &FillHolesOptions::foreground, "",
                 "the value that encloses and fills; by default all but 0 encloses, and 1 fills"}}},
    TableEntry{{"hysteresis", "A mask of the objects over one level that reach a higher one",
                "As ITK's DoubleThresholdImageFilter with no upper limits. Both levels are "
                "inclusive. Infinities compare as numbers, and NaN gives 0."},
               hysteresis,
               {{"weak", &HysteresisOptions::weak, "", "the lowest value inside"},
                {"strong", &HysteresisOptions::strong, "", "what an object must reach somewhere"},
                connectivity_key<HysteresisOptions>()}},
    TableEntry{{"region_grow", "A mask of the voxels within bounds that connect to a seed",
                "As ITK's ConnectedThresholdImageFilter. A seed whose value is out of bounds grows "
                "nothing; one outside the image is an error, where ITK passes over it. Infinities "
                "compare as numbers, and NaN gives 0."},
               region_grow_step,
               {{"seeds", &RegionGrowStep::seeds, "voxels", "x,y,z for each, or x,y in 2D"},
                {"points", &RegionGrowStep::points, "mm", "seeds as L,P,S for each"},
                {"lower", &RegionGrowStep::lower, "", "the lowest value inside"},
                {"upper", &RegionGrowStep::upper, "", "the highest value inside"},
                connectivity_key<RegionGrowStep>()}},
};

}  // namespace
}  // namespace voxlane
