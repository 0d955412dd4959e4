// libproc's calls, with their sizes checked and their errors sorted.
#pragma once

#include <libproc.h>

#include <cerrno>
#include <cstdint>
#include <optional>
#include <vector>

#include "posix/descriptor.h"

namespace oma {

// Nothing for a process that is gone or hidden. Throws when out of memory, which must never pass for "gone".
template <typename Info>
std::optional<Info> read_pid_info(int pid, int flavor, uint64_t argument = 0) {
  Info info{};
  errno = 0;
  if (proc_pidinfo(pid, flavor, argument, &info, sizeof info) == sizeof info) return info;
  if (errno == ENOMEM) throw_errno("proc_pidinfo");
  return std::nullopt;
}

// `list(buffer, bytes)` returns the bytes that it filled in, or for no buffer a generous estimate. It cuts a list
// short without a word, so a full buffer is tried again. Failure is 0, like an empty list, but with errno set.
template <typename Entry, typename List>
std::vector<Entry> read_list(const char* what, List list) {
  const auto count = [&](Entry* buffer, size_t capacity) {
    errno = 0;
    const int bytes = list(buffer, static_cast<int>(capacity * sizeof(Entry)));
    if (bytes <= 0 && errno != 0) throw_errno(what);
    return static_cast<size_t>(bytes) / sizeof(Entry);
  };
  for (size_t capacity = count(nullptr, 0) + 1;; capacity *= 2) {
    std::vector<Entry> entries(capacity);
    entries.resize(count(entries.data(), capacity));
    if (entries.size() < capacity) return entries;
  }
}

// Zombies included.
inline std::vector<int> list_pids(uint32_t type, uint32_t which = 0) {
  return read_list<int>("proc_listpids",
                        [=](void* buffer, int bytes) { return proc_listpids(type, which, buffer, bytes); });
}

}  // namespace oma
