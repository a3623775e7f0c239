#pragma once

// What the FFT libraries need of the operating system. os.cpp defines it.

#include <string>
#include <vector>

namespace voxlane::os {

std::vector<std::string> cufft_names(int newest_cuda_major_version);

/// For a scope, this thread alone prints numbers as the C locale does.
class PlainLocale {
 public:
  PlainLocale();
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;
  ~PlainLocale();

 private:
  void* previous_;
};

}  // namespace voxlane::os
