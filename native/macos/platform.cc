// The keeper on macOS, where orphans fall to launchd: a kqueue tells it when to look at the process table again.
#include "posix/platform.h"

#include <sys/event.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "macos/proc_info.h"
#include "posix/descriptor.h"
#include "posix/system.h"
#include "posix/tracked_tree.h"

namespace oma {
namespace {

constexpr int kTimer = 0;
// The kernel refuses an interval that overflows in nanoseconds; waking early does no harm.
constexpr double kLongestWaitMs = 24 * 3600e3;
constexpr double kRetryMs = 10;

// A kqueue does not report a signal that came before it asked. All are blocked here, so that one is still pending.
bool is_pending(int number) {
  sigset_t pending = 0;
  return sigpending(&pending) == 0 && sigismember(&pending, number) != 0;
}

class MacPlatform final : public PosixPlatform, private Watcher {
 public:
  MacPlatform(int argc, char** argv) : PosixPlatform(argc, argv) {
    const bool ready = queue_ && change(control(), EVFILT_READ, EV_ADD) && change(SIGCHLD, EVFILT_SIGNAL, EV_ADD) &&
                       change(kEndTreeSignal, EVFILT_SIGNAL, EV_ADD);
    if (!ready) throw_errno("kqueue");
    list_pids(PROC_ALL_PIDS);  // throws in a sandbox that hides the table, before anything is started
  }

  Wake wait(double until_ms) override {
    Wake wake;
    if (!end_reported_ && is_pending(kEndTreeSignal)) {
      wake.end_requested = end_reported_ = true;
      return wake;
    }
    const timespec retry{0, static_cast<long>(kRetryMs * 1e6)};
    const bool timer_is_set = set_timer(std::min(until_ms, std::exchange(wake_at_ms_, HUGE_VAL)));
    std::array<struct kevent, 64> events{};
    const int count = kevent(queue_.get(), nullptr, 0, events.data(), events.size(), timer_is_set ? nullptr : &retry);

    std::for_each_n(events.begin(), std::max(count, 0), [&](const struct kevent& event) {
      if (event.filter == EVFILT_SIGNAL && event.ident == kEndTreeSignal) wake.end_requested = true;
      if (event.filter == EVFILT_READ) read_control(wake);
      // The end of input would be reported for ever.
      if (event.filter == EVFILT_READ && wake.owner_gone) change(static_cast<int>(event.ident), EVFILT_READ, EV_DELETE);
    });
    return wake;
  }

  std::unique_ptr<KeptTree> start(const Command& command) override {
    Watcher& watcher = *this;
    return std::make_unique<TrackedTree>(start_leader(command), command, watcher);
  }

 private:
  // NOTE_FORK does not name the child, and NOTE_TRACK is not supported. This fails for a process that has exited,
  // which the next scan will show.
  void watch(int pid) override { change(pid, EVFILT_PROC, EV_ADD | EV_CLEAR, NOTE_FORK | NOTE_EXIT); }

  void wake_at(double ms) override { wake_at_ms_ = ms; }

  // Not kevent's own timeout, which stands still while the machine sleeps. NOTE_CRITICAL keeps the system from
  // putting it off to save power.
  bool set_timer(double until_ms) {
    change(kTimer, EVFILT_TIMER, EV_DELETE);
    const double wait_ms = std::clamp(until_ms - uptime_ms(), 1e-3, kLongestWaitMs);
    return change(kTimer, EVFILT_TIMER, EV_ADD | EV_ONESHOT, NOTE_USECONDS | NOTE_CRITICAL | NOTE_MACH_CONTINUOUS_TIME,
                  static_cast<intptr_t>(std::ceil(wait_ms * 1e3)));
  }

  bool change(int subject, int16_t filter, uint16_t action, uint32_t notes = 0, intptr_t data = 0) {
    const struct kevent request = {static_cast<uintptr_t>(subject), filter, action, notes, data, nullptr};
    return kevent(queue_.get(), &request, 1, nullptr, 0, nullptr) == 0;
  }

  Descriptor queue_{kqueue()};  // no child inherits one
  double wake_at_ms_ = HUGE_VAL;
  bool end_reported_ = false;
};

}  // namespace

std::unique_ptr<Platform> Platform::create(int argc, char** argv) { return std::make_unique<MacPlatform>(argc, argv); }

}  // namespace oma
