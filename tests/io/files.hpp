#pragma once

// What the file tests share: a scratch folder, small images, and the check of a refusal.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "voxlane/error.hpp"
#include "voxlane/io.hpp"

namespace voxlane::test {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

/// Gives each test an empty folder, and fails any test in which a library prints.
class Files : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directory(folder);
    testing::internal::CaptureStderr();
  }
  void TearDown() override {
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    fs::remove_all(folder);
  }

  fs::path save(const fs::path& name, std::string_view bytes) const {
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }
  fs::path save(const fs::path& name, const Image& image) const {
    write(image, folder / name);
    return folder / name;
  }
  std::vector<std::string> listing() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder))
      names.push_back(entry.path().filename());
    return names;
  }

  const fs::path folder =
      fs::temp_directory_path() / fmt::format("voxlane-io-{:x}", std::random_device()());
};

inline std::string contents_of(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline std::string voxels_of(const Image& image) {
  std::string bytes(image.byte_count(), '\0');
  image.copy_to(std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

/// Random bits, so floats include NaN and denormals.
inline Image noise(PixelType type, const Geometry& geometry, int components = 1) {
  const auto bytes = std::make_shared<std::vector<std::uint8_t>>(geometry.voxel_count() *
                                                                 components * size_of(type));
  std::mt19937 random(7);
  for (std::uint8_t& byte : *bytes) byte = random();
  return {{bytes, bytes->data()}, type, geometry, components};
}

/// Anisotropic, off the origin, and turned about no axis in particular.
inline Geometry oblique(const Index& size) {
  return {size,
          {0.7, 1.1, 2.5},
          {-12.5, 30.25, 7},
          {2 / 7.0, 3 / 7.0, 6 / 7.0, 3 / 7.0, -6 / 7.0, 2 / 7.0, 6 / 7.0, 2 / 7.0, -3 / 7.0}};
}

inline void expect_geometry(const Geometry& actual, const Geometry& expected, double tolerance) {
  const auto near = testing::DoubleNear(tolerance);
  EXPECT_EQ(actual.size, expected.size);
  EXPECT_THAT(actual.spacing, testing::Pointwise(near, expected.spacing));
  EXPECT_THAT(actual.origin, testing::Pointwise(near, expected.origin));
  EXPECT_THAT(actual.direction, testing::Pointwise(near, expected.direction));
}

/// The cause that `work` gives, after checking that the message is one line and names the file.
template <class Work>
std::string refusal(const fs::path& path, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    const std::string message = error.what();
    const std::string name = path.string() + ": ";
    EXPECT_THAT(message, HasSubstr(name));
    EXPECT_THAT(message, testing::Not(HasSubstr("\n")));
    return message.substr(message.find(name) + name.size());
  }
  ADD_FAILURE() << path << " was not refused";
  return {};
}

inline std::string read_refusal(const fs::path& path, const ReadOptions& options = {}) {
  return refusal(path, [&] { read(path, options); });
}

inline std::string write_refusal(const Image& image, const fs::path& path) {
  return refusal(path, [&] { write(image, path); });
}

}  // namespace voxlane::test
