// What the sysctl KERN_PROCARGS2 gives: the count of arguments as an int, the executable's path, NULs for padding,
// then the arguments and the environment, each entry ending in NUL. Portable, so that it can be tested on Linux.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

namespace oma {

// Both are NUL-separated.
struct StartStrings {
  std::string arguments;
  std::string environment;
};

// The bytes are the process's own memory, which it may have overwritten with anything.
inline StartStrings split_start_strings(std::string_view bytes) {
  int count = 0;
  if (bytes.size() < sizeof count) return {};
  std::memcpy(&count, bytes.data(), sizeof count);

  const size_t start = std::min(bytes.find_first_not_of('\0', bytes.find('\0', sizeof count)), bytes.size());
  size_t end = start;
  for (; count > 0 && end < bytes.size(); count--) end = std::min(bytes.find('\0', end), bytes.size() - 1) + 1;
  return {std::string(bytes.substr(start, end - start)), std::string(bytes.substr(end))};
}

}  // namespace oma
