#include "ops/numbers.hpp"

#include <cstring>

#include "graph/node.hpp"
#include "ops/portions.hpp"

namespace voxlane {
namespace {

class Numbers final : public WholeOp {
 public:
  Numbers(const std::vector<double>& values, PixelType type)
      : bytes_(values.size() * size_of(type)) {
    convert_values(values.data(), PixelType::float64, bytes_.data(), type, std::ssize(values));
  }

  void run(Cpu& /*cpu*/, std::span<const Tile> /*inputs*/, const Tile& output) const override {
    std::memcpy(output.host_at({0, 0, 0}), bytes_.data(), bytes_.size());
  }

  void run(Gpu& /*gpu*/, std::span<const Tile> /*inputs*/, const Tile& output) const override {
    output.buffer.device->upload(bytes_.data(), output.run_at({0, 0, 0}, output.box.count()));
  }

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace

Image numbers(const std::vector<double>& values, PixelType type) {
  return Node::computing("parameters", {{.size = {std::ssize(values), 1, 1}}, type},
                         std::make_unique<Numbers>(values, type), {});
}

}  // namespace voxlane
