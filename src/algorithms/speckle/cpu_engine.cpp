#include <cstring>

#include "algorithms/speckle/crew.hpp"
#include "algorithms/speckle/engine.hpp"
#include "device/cpu/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/speckle/cpu_engine.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A stretch of one row of each map, on the stack. The twin of maps.cl.
class MapStretch {
 public:
  static constexpr int64_t longest = 512;

  void make(const Tile& ring, const MapRecipe& recipe, int64_t x, int64_t y, int64_t length) {
    x_ = x;
    y_ = y;
    length_ = length;
    load_squared(ring, recipe);
    const auto zero = hn::Zero(d);
    for (int64_t i = 0; i < length; i += lanes_of(d)) {
      const auto squared = hn::Load(d, &squared_[i]);
      hn::Store(hn::IfThenElseZero(squared == squared, squared), d, &squared_[i]);
      const auto contrast = hn::IfThenElseZero(squared > zero, hn::Sqrt(squared));
      const auto flow = hn::Set(d, recipe.flow_scale) / (contrast * contrast);
      hn::Store(contrast, d, &contrast_[i]);
      hn::Store(hn::IfThenElseZero(contrast > zero, flow), d, &flow_[i]);
    }
  }

  void write(const MapRecipe& recipe, const SpeckleMap& map) {
    copy(contrast_, map.contrast);
    copy(flow_, map.flow);
    copy(squared_, map.squared_contrast);
    if (!map.colours.first) return;
    const hn::RebindToSigned<decltype(d)> ints;
    const auto* palette = reinterpret_cast<const std::int32_t*>(speckle_palette().data());
    for (int64_t i = 0; i < length_; i += lanes_of(d)) {
      const auto flow = hn::Load(d, &flow_[i]);
      const auto place =
          (flow - hn::Set(d, recipe.lowest_flow)) * hn::Set(d, recipe.colours_per_flow);
      const auto within = hn::IfThenElseZero(place > hn::Zero(d), hn::Min(place, hn::Set(d, 255)));
      const auto colour = hn::GatherIndex(ints, palette, hn::ConvertTo(ints, within));
      const auto is_measured = hn::RebindMask(ints, flow > hn::Zero(d));
      hn::Store(hn::IfThenElseZero(is_measured, colour), ints, &colours_[i]);
    }
    copy(colours_, map.colours);
  }

  void add_to(RegionSum& sum, const Region& region) const {
    if (y_ < region.start[1] || y_ >= region.start[1] + region.size[1]) return;
    const int64_t end = std::min(region.start[0] + region.size[0] - x_, length_);
    auto total = hn::Zero(d);
    for (int64_t i = std::max<int64_t>(region.start[0] - x_, 0); i < end; i += lanes_of(d)) {
      const auto squared = hn::IfThenElseZero(hn::FirstN(d, std::min(end - i, lanes_of(d))),
                                              hn::LoadU(d, &squared_[i]));
      total += squared;
      sum.pixels += static_cast<int64_t>(hn::CountTrue(d, squared != hn::Zero(d)));
    }
    sum.squared_contrast += hn::GetLane(hn::SumOfLanes(d, total));
  }

 private:
  static constexpr hn::ScalableTag<float> d{};
  template <class T>
  using Values = std::array<T, longest + row_padding>;

  void load_squared(const Tile& ring, const MapRecipe& recipe) {
    const auto row = [&](int i) {
      const int64_t slot = (recipe.first_slot + i) % ring.extent[2];
      return reinterpret_cast<const float*>(ring.host_at({x_, y_, slot}));
    };
    if (recipe.average == 1) {
      std::copy_n(row(0), length_, squared_.begin());
      return;
    }
    Values<double> total{};
    for (int i = 0; i < recipe.average; ++i) {
      const float* squared = row(i);
      for (int64_t x = 0; x < length_; ++x) total[x] += squared[x];
    }
    for (int64_t x = 0; x < length_; ++x) {
      squared_[x] = static_cast<float>(total[x] / recipe.average);
    }
  }

  template <class From, class To>
  void copy(const Values<From>& values, Rows<To> rows) const {
    if (!rows.first) return;
    std::memcpy(rows.first + y_ * rows.stride + x_, values.data(), length_ * sizeof(To));
  }

  int64_t x_ = 0, y_ = 0, length_ = 0;
  alignas(64) Values<float> squared_{}, contrast_{}, flow_{};
  alignas(64) Values<std::int32_t> colours_{};
};

void fill_maps(const Tile& ring, const MapRecipe& recipe, const SpeckleMap& map, const Box& band,
               std::span<const Region> regions, RegionSum* sums) {
  MapStretch stretch;
  for (int64_t y = band.start[1]; y < band.end(1); ++y) {
    for (int64_t x = 0; x < band.size[0]; x += MapStretch::longest) {
      stretch.make(ring, recipe, x, y, std::min(MapStretch::longest, band.size[0] - x));
      stretch.write(recipe, map);
      for (std::size_t i = 0; i < regions.size(); ++i) stretch.add_to(sums[i], regions[i]);
    }
  }
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(fill_maps);

namespace {

class CpuSpeckleEngine final : public SpeckleEngine {
 public:
  explicit CpuSpeckleEngine(Setup setup) : setup_(std::move(setup)) {}

  void take(Rows<const void> frame, int slot, std::optional<SpeckleWindows::Turn> turn,
            Statistics& work) override {
    const Tile& frames = setup_.inputs[0];
    const int64_t bytes = size_of(frames.type);
    const int64_t row = frame_.size[0] * bytes;
    inward_.copy_rows(frame.first, frame.stride * bytes, frames.host_at({0, 0, slot}), row, row,
                      frame_.size[1]);
    if (!turn) return;
    ++work.kernel_launches;
    inward_.run(frame_, setup_.windows.cpu_block(), [&, now = *turn](const Box& block) {
      setup_.windows.fill_block(setup_.inputs, setup_.squared_contrast, block, now);
    });
  }

  void give(const MapRecipe& recipe, const SpeckleMap& map, std::span<RegionSum> sums,
            Statistics& work) override {
    const std::span<const Region> regions(regions_.data(), sums.size());
    std::ranges::fill(band_sums_, RegionSum{});
    ++work.kernel_launches;
    outward_.run(frame_, band_, [&](const Box& band) {
      RegionSum* own = band_sums_.data() + band.start[1] / band_[1] * std::ssize(sums);
      HWY_DYNAMIC_DISPATCH(fill_maps)(setup_.squared_contrast, recipe, map, band, regions, own);
    });
    for (std::size_t i = 0; !sums.empty() && i < band_sums_.size(); ++i) {
      sums[i % sums.size()].squared_contrast += band_sums_[i].squared_contrast;
      sums[i % sums.size()].pixels += band_sums_[i].pixels;
    }
  }

  void set_regions(std::span<const Region> regions) override {
    regions_.assign(regions.begin(), regions.end());
    band_sums_.resize(regions.size() * frame_.block_counts(band_)[1]);
  }

 private:
  const Setup setup_;
  const Box frame_ = Box::whole({setup_.inputs[0].extent[0], setup_.inputs[0].extent[1], 1});
  const Index band_{frame_.size[0], 32, 1};
  std::vector<Region> regions_;
  /// Each band has its own, so that the totals do not depend on the threads.
  std::vector<RegionSum> band_sums_;
  Crew inward_{setup_.threads};
  Crew outward_{setup_.threads};
};

}  // namespace

std::unique_ptr<SpeckleEngine> make_cpu_engine(SpeckleEngine::Setup setup) {
  return std::make_unique<CpuSpeckleEngine>(std::move(setup));
}

}  // namespace voxlane
#endif
