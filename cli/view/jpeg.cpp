#include "jpeg.hpp"

#include <turbojpeg.h>

#include <bit>
#include <memory>

#include "voxlane/error.hpp"

namespace voxlane::viewer {

Reply jpeg_reply(std::span<const std::uint32_t> pixels, int width, bool is_draft) {
  const std::unique_ptr<void, decltype(&tjDestroy)> encoder(tjInitCompress(), tjDestroy);
  if (!encoder) throw std::bad_alloc();
  constexpr int layout = std::endian::native == std::endian::little ? TJPF_BGRX : TJPF_XRGB;
  unsigned char* bytes = nullptr;
  unsigned long length = 0;
  // At rest the colours keep every pixel, or a thin vessel would turn grey.
  const int status =
      tjCompress2(encoder.get(), reinterpret_cast<const unsigned char*>(pixels.data()), width, 0,
                  static_cast<int>(std::ssize(pixels) / width), layout, &bytes, &length,
                  is_draft ? TJSAMP_420 : TJSAMP_444, is_draft ? 80 : 93, TJFLAG_ACCURATEDCT);
  const std::unique_ptr<unsigned char, decltype(&tjFree)> owner(bytes, tjFree);
  if (status != 0) throw Error(std::string("cannot make a JPEG: ") + tjGetErrorStr2(encoder.get()));
  return {"image/jpeg", {reinterpret_cast<const char*>(bytes), length}};
}

}  // namespace voxlane::viewer
