// Step text, and the operations with whatever settings it gives them.

#include "harness.hpp"

namespace voxlane::fuzz {

std::vector<std::string> seeds() {
  std::vector<std::string> texts{
      "\xEF\xBB\xBFversion=1 # note\r\nadd with=\"a b\" hessian objectness"};
  for (const OperationInfo& operation : operations()) {
    texts.push_back(operation.name);
    for (const ParameterInfo& key : operation.parameters) {
      const std::string value = key.default_value.empty() ? "2" : key.default_value;
      texts.push_back(operation.name + ' ' + key.name + '=' + value);
    }
  }
  return texts;
}

void take(const std::string& input) {
  const Pipeline pipeline =
      parse_steps(split_steps(input), [](const std::string& /*name*/) { return small_image(); });
  stream_out(pipeline(small_image()), [](auto /*voxels*/) {}, Context(impatient()));
}

}  // namespace voxlane::fuzz
