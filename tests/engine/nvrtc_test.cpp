// Compiles the kernels of every case for an H100, which needs no GPU.

#include <gmock/gmock.h>

#if VOXLANE_CUDA

#include <tbb/parallel_for_each.h>

#include <cstring>
#include <regex>
#include <set>

#include "device/cuda/nvrtc.hpp"
#include "device/fft.hpp"
#include "device/texture.hpp"
#include "exec/runner.hpp"
#include "support/cases.hpp"
#include "voxlane/error.hpp"
#include "voxlane/render.hpp"

namespace voxlane::test {
namespace {

/// Runs nothing, and keeps the source of each kernel that it is asked for.
class SourceCollector final : public GpuDevice, public FftDevice, public TextureDevice {
 public:
  SourceCollector() : GpuDevice({"collector", ""}, {.units = 132, .compiler = ""}) {}

  std::vector<std::string> sources;

 private:
  struct Nothing final : Program {
    void launch(Channel& /*channel*/, int64_t /*groups*/,
                std::span<const Argument> arguments) override {
      int64_t bytes = 0;
      for (const auto& [buffer, value] : arguments)
        bytes += buffer ? 8 : round_up(std::ssize(value), 8);
      EXPECT_LE(bytes, 1024) << "OpenCL promises no more for a kernel's arguments";
    }
    int64_t local_bytes() const override { return 0; }
  };

  struct NoTransform final : FftPlan {
    void queue(const Buffer& /*values*/, const Buffer& /*work*/) override {}
  };

  struct NoTexture final : Texture {
    const Buffer& handle() const override { return nothing; }
    void write(const Buffer& /*voxels*/, const Box& /*part*/) override {}
    Buffer nothing;
  };

  /// Downloads give zeros.
  struct NoChannel final : Channel {
    void upload(const void* /*source*/, const Buffer& /*destination*/) override {}
    void download(const Buffer& source, void* destination) override {
      std::memset(destination, 0, source.bytes);
    }
    void copy(const Buffer& /*source*/, const Buffer& /*destination*/) override {}
    void wait() override {}
  };

  std::unique_ptr<Channel> open_channel() override { return std::make_unique<NoChannel>(); }
  std::shared_ptr<void> allocate_pinned(int64_t bytes) override {
    return cpu_device().allocate(bytes);
  }
  bool is_pinned(const void* /*memory*/, int64_t /*bytes*/) override { return false; }
  int64_t free_bytes() override { return int64_t{1} << 40; }
  std::shared_ptr<void> allocate(int64_t /*bytes*/) override { return std::make_shared<char>(); }
  Channel& kernel_queue() override { return queue_; }

  /// An empty binary is never cached.
  std::string compile(const Kernel& kernel) override {
    sources.push_back(kernel.source());
    return "";
  }

  std::unique_ptr<Program> load(const std::string& /*binary*/, const Kernel& /*kernel*/) override {
    return std::make_unique<Nothing>();
  }

  std::unique_ptr<FftPlan> plan_fft(const FftShape& /*shape*/) override {
    return std::make_unique<NoTransform>();
  }

  Index largest_texture() const override { return {2048, 2048, 2048}; }
  std::unique_ptr<Texture> new_texture(const Index& /*size*/) override {
    return std::make_unique<NoTexture>();
  }

  NoChannel queue_;
};

int number_before(const std::string& log, const std::string& words) {
  std::smatch found;
  return std::regex_search(log, found, std::regex("(\\d+) " + words)) ? std::stoi(found[1]) : 0;
}

void check_compiled(cuda::Nvrtc& nvrtc, const std::string& source) {
  const auto [binary, log] = nvrtc.compile(source, nvrtc.architecture_option(90));
  const std::string about = source.substr(0, source.find("//")) + log;
  EXPECT_TRUE(binary.starts_with("\177ELF")) << about;
  EXPECT_GT(number_before(log, "registers"), 0) << about;
  EXPECT_EQ(number_before(log, "bytes stack frame"), 0) << about;
  EXPECT_LE(number_before(log, "bytes smem"), max_local_bytes) << about;
}

TEST(Nvrtc, CompilesEveryKernelForSm90WithoutSpills) {
  std::optional<cuda::Nvrtc> nvrtc;
  try {
    nvrtc.emplace(20);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  SourceCollector collector;
  const Context context = Runner::as_context(std::make_shared<Runner>(collector, ContextOptions{}));
  for (const Case& each : all_cases()) each.work.run(each.input.image(), context).evaluate(context);
  const Renderer renderer(noise({.size = {9, 9, 9}}).image(), {}, context);
  for (const RenderMode mode : {RenderMode::composite, RenderMode::mip, RenderMode::iso}) {
    renderer.render({.mode = mode});
  }

  for (const auto& [file, text] : embedded_kernels()) {
    EXPECT_TRUE(std::ranges::any_of(collector.sources,
                                    [code = text](const std::string& source) {
                                      return source.find(code) != std::string::npos;
                                    }))
        << "no case uses " << file;
  }
  tbb::parallel_for_each(collector.sources, [&](const std::string& source) {
    EXPECT_NO_THROW(check_compiled(*nvrtc, source));
  });
}

}  // namespace
}  // namespace voxlane::test

#else

TEST(Nvrtc, CompilesEveryKernelForSm90WithoutSpills) {
  GTEST_SKIP() << "this build has no CUDA support";
}

#endif
