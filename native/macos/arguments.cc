#include "macos/arguments.h"

#include <sys/sysctl.h>
#include <unistd.h>

#include <iterator>
#include <vector>

#include "os/process.h"
#include "posix/system.h"

namespace oma {
namespace {

constexpr long kOldArgumentLimit = 256L * 1024;

// Another user's are hidden, and so is the environment of Apple's own programs, such as /bin/sh and /bin/sleep.
StartStrings read_start_strings(int pid) {
  // As large as they can be: a buffer that is too small gets their end, and no error.
  thread_local std::vector<char> buffer(static_cast<size_t>(std::max(sysconf(_SC_ARG_MAX), kOldArgumentLimit)));
  int name[] = {CTL_KERN, KERN_PROCARGS2, pid};
  size_t size = buffer.size();
  if (sysctl(name, std::size(name), buffer.data(), &size, nullptr, 0) != 0) return {};
  return split_start_strings({buffer.data(), size});
}

}  // namespace

std::string read_command_line(int pid) { return join_arguments(read_start_strings(pid).arguments); }

std::string read_environment(int pid) { return read_start_strings(pid).environment; }

}  // namespace oma
