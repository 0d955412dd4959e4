#include "os/cpu.h"

#include <unistd.h>

#include <cstdlib>

#include "linux/procfs.h"

namespace oma {

double read_cpu_ms(int pid) {
  // The fields of proc_pid_stat(5), from utime to cstime. The name, field 2, may itself hold spaces and brackets.
  constexpr int kFirstTime = 14;
  constexpr int kLastTime = 17;
  const std::string stat = read_proc_file(proc_path(pid, "stat"));
  double ticks = 0;
  size_t space = stat.find(' ', stat.rfind(')'));
  for (int field = 3; field <= kLastTime && space != std::string::npos; field++) {
    if (field >= kFirstTime) ticks += std::strtod(stat.c_str() + space, nullptr);
    space = stat.find(' ', space + 1);
  }
  return ticks * 1e3 / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace oma
