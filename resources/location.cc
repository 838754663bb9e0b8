#include "resources/location.h"

#include <mutex>
#include <set>

#include "resources/fork_safe.h"
#include "resources/text.h"

namespace headrace {

Location Location::Of(std::string_view file, int line) {
  static auto& names = *new std::set<std::string, std::less<>>;
  std::lock_guard lock(RegistryMutex());
  auto name = names.find(file);
  if (name == names.end()) name = names.emplace(file).first;
  return {name->c_str(), line};
}

std::string ToString(Location location) { return Cat(location.file, ':', location.line); }

}  // namespace headrace
