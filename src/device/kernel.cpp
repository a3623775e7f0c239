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
  return *this;
}

Kernel& Kernel::include(std::string_view file) {
  files_.emplace(files_.end() - 1, file);
  return *this;
}

Kernel& Kernel::add_code(std::string_view code) {
  code_ += code;
  return *this;
}

bool Kernel::uses_float64() const {
  return (definitions_ + code_).find("double") != std::string::npos;
}

std::string Kernel::key() const {
  return fmt::format("{} {} {}\n{}{}", files_.back(), name_, groups_per_unit_, definitions_, code_);
}

std::string Kernel::source() const {
  std::string text;
  for (const std::string& file : files_)
    text += fmt::format("#line 1 \"{}\"\n{}", file, text_of(file));
  for (const auto& [hook, call] :
       {std::pair("load_hook", "on_load("), {"store_hook", "on_store("}}) {
    ensure(code_.find(hook) == std::string::npos || text.find(call) != std::string::npos,
           "a kernel passes over a hook");
  }
  return fmt::format(
      "#define KERNEL_{}\n#define GROUP_SIZE {}\n#define GROUPS_PER_UNIT {}\n{}{}{}{}", name_,
      group_size, groups_per_unit_, definitions_, text_of("device/prelude.cl"), code_, text);
}

}  // namespace voxlane
