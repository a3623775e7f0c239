#include "ops/keys.hpp"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/keys.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

// The compiler vectorises these loops for each target.
template <class Key>
HWY_NOINLINE void recode(const Keys& keys, bool encodes, Key* values, int64_t count) {
  constexpr Key lowest = std::numeric_limits<Key>::min();
  constexpr Key magnitude = std::numeric_limits<Key>::max();
  const auto reversal = static_cast<Key>(keys.descends ? -1 : 0);
  if (is_integer(keys.type)) {
    const auto change = static_cast<Key>(reversal ^ (limits_of(keys.type).first < 0 ? 0 : lowest));
    for (int64_t i = 0; i < count; ++i) values[i] = static_cast<Key>(values[i] ^ change);
  } else if constexpr (sizeof(Key) >= 4) {
    constexpr auto infinity = static_cast<Key>(sizeof(Key) == 4 ? 0x7f800000 : 0x7ffLL << 52);
    const auto ordered = [](Key bits) HWY_ATTR { return bits < 0 ? bits ^ magnitude : bits; };
    if (encodes) {
      for (int64_t i = 0; i < count; ++i) {
        values[i] = (values[i] & magnitude) > infinity ? lowest : ordered(values[i]) ^ reversal;
      }
    } else {
      for (int64_t i = 0; i < count; ++i) values[i] = ordered(values[i] ^ reversal);
    }
  }
}

void recode_any(const Keys& keys, bool encodes, void* values, int64_t count) {
  keys.with_key([&]<class Key>(Key) { recode(keys, encodes, static_cast<Key*>(values), count); });
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(recode_any);

void Keys::encode(void* values, int64_t count) const {
  HWY_DYNAMIC_DISPATCH(recode_any)(*this, true, values, count);
}

void Keys::decode(void* keys, int64_t count) const {
  HWY_DYNAMIC_DISPATCH(recode_any)(*this, false, keys, count);
}

Kernel& Keys::add_to(Kernel& kernel) const {
  return kernel.include("ops/keys.cl")
      .define("Value", type)
      .define("REAL_BITS", is_integer(type) ? 0 : 8 * size_of(type))
      .define("SIGN_CHANGE", type == PixelType::uint32 ? "0x80000000u" : "0")
      .define("REVERSAL", descends ? -1 : 0);
}

}  // namespace voxlane
#endif
