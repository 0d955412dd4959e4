// Preloaded, it refuses CLOCK_BOOTTIME as some sandboxes and WSL 1 do.
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace {

constexpr int kBootTime = 7;

int unless_boot_time(long call, int clock, long argument) {
  if (clock != kBootTime) return static_cast<int>(syscall(call, clock, argument));
  errno = EINVAL;
  return -1;
}

}  // namespace

extern "C" int clock_gettime(int clock, void* time) {
  return unless_boot_time(SYS_clock_gettime, clock, reinterpret_cast<long>(time));
}

extern "C" int timerfd_create(int clock, int flags) { return unless_boot_time(SYS_timerfd_create, clock, flags); }
