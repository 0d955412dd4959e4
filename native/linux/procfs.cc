#include "linux/procfs.h"

#include <dirent.h>
#include <fcntl.h>

#include <climits>
#include <cstdlib>
#include <memory>

#include "posix/descriptor.h"

namespace oma {
namespace {

void throw_if_exhausted(const std::string& path) {
  if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) throw_errno(path);
}

}  // namespace

std::string proc_path(int pid, const std::string& entry) { return "/proc/" + std::to_string(pid) + "/" + entry; }

std::string read_proc_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  if (!file) {
    throw_if_exhausted(path);
    return text;
  }
  for (std::string more = read_some(file.get()); !more.empty(); more = read_some(file.get())) text += more;
  return text;
}

std::string read_proc_link(const std::string& path) {
  char target[PATH_MAX];
  const ssize_t length = readlink(path.c_str(), target, sizeof target);
  return length > 0 ? std::string(target, static_cast<size_t>(length)) : std::string();
}

std::vector<int> list_numbered_entries(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(folder.c_str()), closedir);
  std::vector<int> numbers;
  if (!directory) {
    throw_if_exhausted(folder);
    return numbers;
  }
  while (const dirent* entry = readdir(directory.get())) {
    char* end = nullptr;
    const long number = std::strtol(entry->d_name, &end, 10);
    if (end != entry->d_name && *end == '\0') numbers.push_back(static_cast<int>(number));
  }
  return numbers;
}

}  // namespace oma
