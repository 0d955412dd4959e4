#include "os/cpu.h"

#include "windows/process_handle.h"

namespace oma {
namespace {

double milliseconds(const FILETIME& time) {
  constexpr double kTicksPerMs = 10000;
  return static_cast<double>(uint64_t{time.dwHighDateTime} << 32U | time.dwLowDateTime) / kTicksPerMs;
}

}  // namespace

double read_cpu_ms(int pid) {
  const Handle process = open_process(static_cast<DWORD>(pid));
  FILETIME created{};
  FILETIME exited{};
  FILETIME kernel{};
  FILETIME user{};
  if (!process || GetProcessTimes(process.get(), &created, &exited, &kernel, &user) == FALSE) return 0;
  return milliseconds(kernel) + milliseconds(user);
}

}  // namespace oma
