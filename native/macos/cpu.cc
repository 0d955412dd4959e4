#include "os/cpu.h"

#include <mach/mach_time.h>

#include "macos/proc_info.h"

namespace oma {

double read_cpu_ms(int pid) {
  rusage_info_v1 usage{};
  if (proc_pid_rusage(pid, RUSAGE_INFO_V1, reinterpret_cast<rusage_info_t*>(&usage)) != 0) return 0;
  // The times are in Mach's ticks, which are nanoseconds only on Intel.
  mach_timebase_info_data_t tick{};
  mach_timebase_info(&tick);
  const uint64_t ticks =
      usage.ri_user_time + usage.ri_system_time + usage.ri_child_user_time + usage.ri_child_system_time;
  return static_cast<double>(ticks) * tick.numer / tick.denom / 1e6;
}

}  // namespace oma
