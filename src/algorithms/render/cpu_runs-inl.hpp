// What march.cl needs of a CPU: gpu_runs.cl, with a segment in each lane. Neighbouring rays part
// ways too soon to share a vector. It is included inside the namespace of each Highway target.

using Tag = hn::CappedTag<float, 8>;
using IntTag = hn::RebindToSigned<Tag>;
using Floats = hn::Vec<Tag>;

constexpr int lanes = hn::MaxLanes(Tag());
constexpr int run_length = 15;  // whose ends fill whole vectors

HWY_INLINE Floats all(float value) {
  return hn::Set(Tag(), value);
}

HWY_INLINE Floats within(Floats a, float least, float most) {
  return hn::Min(hn::Max(a, all(least)), all(most));
}

HWY_INLINE Floats between(Floats a, Floats b, Floats share) {
  return hn::MulAdd(b - a, share, a);
}

HWY_INLINE float sum_of(Floats parts) {
  return hn::GetLane(hn::SumOfLanes(Tag(), parts));
}

struct Vecs {
  Floats x, y, z;
};

HWY_INLINE Vecs along(const Vecs& from, Vec way, Floats times) {
  return {hn::MulAdd(all(way.x), times, from.x), hn::MulAdd(all(way.y), times, from.y),
          hn::MulAdd(all(way.z), times, from.z)};
}

HWY_INLINE Vecs all(Vec a) {
  return {all(a.x), all(a.y), all(a.z)};
}

HWY_INLINE Vecs scaled(const Vecs& a, Floats times) {
  return {a.x * times, a.y * times, a.z * times};
}

HWY_INLINE Floats inner(const Vecs& a, const Vecs& b) {
  return hn::MulAdd(a.x, b.x, hn::MulAdd(a.y, b.y, a.z * b.z));
}

using Offsets = std::array<int, lanes>;

/// For each lane, the four numbers from its offset on. Whole loads and shuffles beat gathers.
template <class D>
HWY_INLINE std::array<hn::Vec<D>, 4> four_from(D d, const hn::TFromD<D>* first, const Offsets& at) {
#if HWY_TARGET == HWY_SCALAR
  return {hn::Set(d, first[at[0]]), hn::Set(d, first[at[0] + 1]), hn::Set(d, first[at[0] + 2]),
          hn::Set(d, first[at[0] + 3])};
#else
  const auto load = [&](int lane) HWY_ATTR {
    const hn::FixedTag<hn::TFromD<D>, 4> block;
    if constexpr (hn::MaxLanes(D()) == 4) {
      return hn::LoadU(block, first + at[lane]);
    } else {
      return hn::Combine(d, hn::LoadU(block, first + at[lane + 4]),
                         hn::LoadU(block, first + at[lane]));
    }
  };
  const std::array rows{load(0), load(1), load(2), load(3)};
  const auto early_even = hn::InterleaveLower(d, rows[0], rows[2]);
  const auto early_odd = hn::InterleaveLower(d, rows[1], rows[3]);
  const auto late_even = hn::InterleaveUpper(d, rows[0], rows[2]);
  const auto late_odd = hn::InterleaveUpper(d, rows[1], rows[3]);
  return {hn::InterleaveLower(d, early_even, early_odd),
          hn::InterleaveUpper(d, early_even, early_odd),
          hn::InterleaveLower(d, late_even, late_odd), hn::InterleaveUpper(d, late_even, late_odd)};
#endif
}

struct Voxels {
  const float* first;
  int row, slice;
};

using Sampled = const Voxels&;

/// The voxels around a position in each lane.
class Neighbourhoods {
 public:
  HWY_INLINE Neighbourhoods(Sampled volume, const Vecs& at) : volume_(volume) {
    const IntTag d;
    const Vecs from{at.x - all(0.5F), at.y - all(0.5F), at.z - all(0.5F)};
    const Vecs corner{hn::Floor(from.x), hn::Floor(from.y), hn::Floor(from.z)};
    past_ = {from.x - corner.x, from.y - corner.y, from.z - corner.z};
    hn::StoreU(hn::NearestInt(corner.z) * hn::Set(d, volume.slice) +
                   hn::NearestInt(corner.y) * hn::Set(d, volume.row) + hn::NearestInt(corner.x),
               d, corners_.data());
  }

  HWY_INLINE Floats values() const {
    return across(along_x(0, 0), along_x(1, 0), along_x(0, 1), along_x(1, 1));
  }

  HWY_INLINE Vecs gradients() const {
    const Row a = row(0, 0), b = row(1, 0), c = row(0, 1), d = row(1, 1);
    return {across(a.slope, b.slope, c.slope, d.slope),
            across(b.value - along_x(-1, 0), along_x(2, 0) - a.value, d.value - along_x(-1, 1),
                   along_x(2, 1) - c.value),
            across(c.value - along_x(0, -1), d.value - along_x(1, -1), along_x(0, 2) - a.value,
                   along_x(1, 2) - b.value)};
  }

 private:
  struct Row {
    Floats value, slope;
  };

  HWY_INLINE std::array<Floats, 4> four(int x, int64_t y, int64_t z) const {
    return four_from(Tag(), volume_.first + z * volume_.slice + y * volume_.row + x, corners_);
  }

  HWY_INLINE Floats along_x(int y, int z) const {
    const auto voxels = four(0, y, z);
    return between(voxels[0], voxels[1], past_.x);
  }

  HWY_INLINE Row row(int y, int z) const {
    const auto [before, first, second, after] = four(-1, y, z);
    return {between(first, second, past_.x), between(second - before, after - first, past_.x)};
  }

  HWY_INLINE Floats across(Floats a, Floats b, Floats c, Floats d) const {
    return between(between(a, b, past_.y), between(c, d, past_.y), past_.z);
  }

  Sampled volume_;
  Vecs past_;
  Offsets corners_;
};

HWY_INLINE float value_at(Sampled volume, Vec at) {
  return hn::GetLane(Neighbourhoods(volume, all(at)).values());
}

HWY_INLINE Vec gradient_at(Sampled volume, Vec at) {
  const auto [x, y, z] = Neighbourhoods(volume, all(at)).gradients();
  return {hn::GetLane(x), hn::GetLane(y), hn::GetLane(z)};
}

/// From k on, but no further than `last`.
HWY_INLINE Floats count_from(int k, int last) {
  return hn::Min(all(static_cast<float>(k)) + hn::Iota(Tag(), 0), all(static_cast<float>(last)));
}

struct Run {
  std::array<float, run_length + 2> values;  // the last one pads
};

HWY_INLINE Run run_from(Sampled volume, const Ray& ray, int k) {
  Run run;
  for (int i = 0; i <= run_length; i += lanes) {
    const Vecs at = along(all(ray.middle), ray.step, count_from(k + i, ray.end) - all(0.5F));
    hn::StoreU(Neighbourhoods(volume, at).values(), Tag(), &run.values[i]);
  }
  run.values.back() = 0;
  return run;
}

HWY_INLINE float largest_in(const Run& run) {
  Floats largest = all(-INFINITY);
  for (int i = 0; i <= run_length; i += lanes) {
    largest = hn::Max(largest, hn::LoadU(Tag(), &run.values[i]));
  }
  return hn::GetLane(hn::MaxOfLanes(Tag(), largest));
}

struct Tints {
  Vecs colour;
  Floats depth;
};

HWY_INLINE Tints mean_tints(Floats lower, Floats upper, const Sums* table, const Look& look) {
  const auto bin_of = [&](Floats value) HWY_ATTR {
    return hn::Floor(
        within(hn::MulAdd(value - all(look.origin), all(look.scale), all(0.5F)), -1e30F, 1e30F));
  };
  const auto sums_before = [&](Floats bin) HWY_ATTR {
    Offsets at;
    hn::StoreU(hn::NearestInt(within(bin, 0, table_bins) * all(4)), IntTag(), at.data());
    return four_from(IntTag(), reinterpret_cast<const int*>(table), at);
  };
  const Floats first = bin_of(lower);
  const Floats last = bin_of(upper);
  const auto from = sums_before(first);
  const auto to = sums_before(last + all(1));
  const auto part = [&](int i) HWY_ATTR { return hn::ConvertTo(Tag(), to[i] - from[i]); };
  const Floats under =
      hn::Max(hn::Min(last, all(-1)) - first + all(1), all(0)) * all(look.below.depth);
  const Floats over =
      hn::Max(last - hn::Max(first, all(table_bins)) + all(1), all(0)) * all(look.above.depth);
  const Floats depth = part(3) + under + over;
  const Vecs sum = along(along(Vecs{part(0), part(1), part(2)}, look.below.colour, under),
                         look.above.colour, over);
  return {scaled(sum, all(1) / hn::Max(depth, all(1))),
          depth / (last - first + all(1)) * all(look.depth_unit)};
}

HWY_INLINE Vecs shaded(const Vecs& colour, const Vecs& gradient, float flat, const Ray& ray,
                       const Viewpoint& view) {
  const Floats size =
      hn::Max(hn::Abs(gradient.x), hn::Max(hn::Abs(gradient.y), hn::Abs(gradient.z)));
  const Vecs tame = scaled(gradient, all(1) / (size + all(1e-30F)));
  const Vecs normal{inner(tame, all(view.right)), inner(tame, all(view.up)),
                    inner(tame, all(view.forward))};
  const Floats facing = hn::IfThenElse(inner(normal, all(ray.sight)) > all(0), all(-1), all(1)) /
                        hn::Sqrt(inner(normal, normal) + all(1e-20F));
  const Floats diffuse = hn::Max(facing * inner(normal, all(LAMP)), all(0));
  // A lower one's power shows no more, and could be subnormal, which is slow.
  Floats gloss = hn::Max(hn::Abs(facing * inner(normal, all(HIGHLIGHT))), all(0.5F));
  for (int i = 0; i < 5; ++i) gloss = gloss * gloss;
  const Floats strength = size / (size + all(flat + 1e-30F));
  const Floats shine = all(0.2F) * strength * gloss;
  const Floats lit = hn::MulAdd(all(0.8F) * strength, diffuse - all(1), all(1));
  return {hn::MulAdd(colour.x, lit, shine), hn::MulAdd(colour.y, lit, shine),
          hn::MulAdd(colour.z, lit, shine)};
}

HWY_INLINE Floats opacity_of(Floats depth) {
  const Floats d = hn::Min(depth, all(20));
  Floats series = all(1.0F / 720);
  for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F}) {
    series = hn::MulAdd(series, d, all(term));
  }
  const Floats excess = d * series;
  return excess / (all(1) + excess);
}

/// In each lane, the product of the lanes before it.
HWY_INLINE Floats product_before(Floats factors) {
  const auto moved = [](Floats from, int by) HWY_ATTR {
    const auto source = hn::Max(hn::Iota(IntTag(), -by), hn::Zero(IntTag()));
    return hn::IfThenElse(hn::FirstN(Tag(), by), all(1),
                          hn::TableLookupLanes(from, hn::IndicesFromVec(Tag(), source)));
  };
  Floats product = moved(factors, 1);
  for (int by = 1; by < lanes; by *= 2) product = product * moved(product, by);
  return product;
}

HWY_INLINE Light through_run(Light light, Sampled volume, const Ray& ray, int k, const Sums* table,
                             const Viewpoint& view, const Look& look) {
  const Run run = run_from(volume, ray, k);
  const int count = std::min(run_length, ray.end - k);
  for (int i = 0; i < count && light.clear > OPAQUE; i += lanes) {
    const Floats starts = hn::LoadU(Tag(), &run.values[i]);
    const Floats ends = hn::LoadU(Tag(), &run.values[i + 1]);
    const Floats lower = hn::Min(starts, ends);
    const Floats upper = hn::Max(starts, ends);
    const auto shows = hn::And(hn::And(upper > all(look.least), lower < all(look.most)),
                               hn::FirstN(Tag(), count - i));
    if (hn::AllFalse(Tag(), shows)) continue;
    auto [colour, depth] = mean_tints(lower, upper, table, look);
    if (look.is_shaded != 0) {
      const Vecs middles = along(all(ray.middle), ray.step, count_from(k + i, ray.end - 1));
      colour = shaded(colour, Neighbourhoods(volume, middles).gradients(), look.flat, ray, view);
    }
    const Floats opacity = hn::IfThenElseZero(shows, opacity_of(depth * all(ray.length)));
    const Floats clear = all(light.clear) * product_before(all(1) - opacity);
    const Floats share = hn::IfThenElseZero(clear > all(OPAQUE), clear * opacity);
    light = {light.red + sum_of(colour.x * share), light.green + sum_of(colour.y * share),
             light.blue + sum_of(colour.z * share), light.clear - sum_of(share)};
  }
  return light;
}
