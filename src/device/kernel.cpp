#include "device/kernel.hpp"

#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "core/check.hpp"
#include "core/os.hpp"

namespace voxlane {
namespace {

std::string text_of(std::string_view file) {
  const std::filesystem::path folder = os::environment("VOXLANE_KERNEL_DIR");
  if (folder.empty()) return std::string(embedded_kernels().at(file));
  std::ifstream stream(folder / file);
  if (!stream) fail("VOXLANE_KERNEL_DIR: cannot read {}", (folder / file).string());
  return {std::istreambuf_iterator<char>(stream), {}};
}

}  // namespace

std::string_view kernel_type(PixelType type) {
  constexpr std::array names{"u8", "i8", "u16", "i16", "u32", "i32", "float", "double"};
  return names.at(static_cast<std::size_t>(type));
}

Kernel& Kernel::define(std::string_view macro, std::int64_t value) {
  return define(macro, std::to_string(value));
}

Kernel& Kernel::define(std::string_view macro, PixelType type) {
  return define(macro, kernel_type(type));
}

Kernel& Kernel::define(std::string_view macro, std::string_view code) {
  fmt::format_to(std::back_inserter(definitions_), "#define {} {}\n", macro, code);
  uses_float64_ = uses_float64_ || code.find("double") != std::string_view::npos;
  return *this;
}

std::string Kernel::key() const {
  return fmt::format("{} {} {}\n{}", file_, name_, groups_per_unit_, definitions_);
}

std::string Kernel::source() const {
  return fmt::format("#define GROUP_SIZE {}\n#define GROUPS_PER_UNIT {}\n{}{}#line 1 \"{}\"\n{}",
                     group_size, groups_per_unit_, definitions_, text_of("device/prelude.cl"),
                     file_, text_of(file_));
}

}  // namespace voxlane
