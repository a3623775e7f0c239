#include "ops/text/table.hpp"

namespace voxlane {
namespace {

std::map<std::string_view, const TableEntry*>& table() {
  static std::map<std::string_view, const TableEntry*> entries;
  return entries;
}

}  // namespace

TableEntry::TableEntry(const About& about) : info_{about.name, about.summary, about.details, {}} {
  ensure(table().emplace(about.name, this).second, "two operations have one name");
}

const TableEntry& TableEntry::find(std::string_view name) {
  if (const auto found = table().find(name); found != table().end()) return *found->second;
  std::vector<std::string_view> names;
  for (const auto& entry : table()) names.push_back(entry.first);
  const std::string hint = suggestion(name, names);
  fail("unknown operation '{:.100}'{}", name, hint.empty() ? "; `voxlane ops` lists them" : hint);
}

Pipeline TableEntry::bind(const Settings& settings, const Loaders& loaders) const {
  std::vector<std::string_view> keys;
  keys.reserve(info_.parameters.size());
  for (const ParameterInfo& parameter : info_.parameters) keys.push_back(parameter.name);
  for (const auto& [key, text] : settings) {
    if (std::ranges::find(keys, key) == keys.end()) {
      fail("{}: unknown key '{}' (it takes {}){}", info_.name, key, fmt::join(keys, ", "),
           suggestion(key, keys));
    }
    if (text.empty()) fail("{}: {}= has no value; write it without spaces", info_.name, key);
  }
  return bind_(settings, loaders);
}

std::vector<OperationInfo> operations() {
  std::vector<OperationInfo> all;
  for (const auto& entry : table()) all.push_back(entry.second->info());
  return all;
}

OperationInfo find_operation(std::string_view name) {
  return TableEntry::find(name).info();
}

}  // namespace voxlane
