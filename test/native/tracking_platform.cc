// A keeper for Linux that is no subreaper, and so must follow its tree with the code that macOS uses. Linux reports
// no forks to it, which leaves it the periodic scan alone: it has less to go on than the real one.
#include <poll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <utility>

#include "posix/descriptor.h"
#include "posix/platform.h"
#include "posix/system.h"
#include "posix/tracked_tree.h"

namespace oma {
namespace {

int open_signal_queue() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, kEndTreeSignal}) sigaddset(&signals, number);
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

class TrackingPlatform final : public PosixPlatform, private Watcher {
 public:
  using PosixPlatform::PosixPlatform;

  Wake wait(double until_ms) override {
    const double wait_ms = std::min(until_ms, std::exchange(wake_at_ms_, HUGE_VAL)) - uptime_ms();
    pollfd sources[] = {{control(), POLLIN, 0}, {signals_.get(), POLLIN, 0}};
    poll(sources, std::size(sources), static_cast<int>(std::ceil(std::clamp(wait_ms, 0.0, 1e9))));

    Wake wake;
    signalfd_siginfo signal{};
    const bool signalled = sources[1].revents != 0 && read(signals_.get(), &signal, sizeof signal) > 0;
    wake.end_requested = signalled && signal.ssi_signo == kEndTreeSignal;
    if (sources[0].revents != 0) read_control(wake);
    return wake;
  }

  std::unique_ptr<KeptTree> start(const Command& command) override {
    Watcher& watcher = *this;
    return std::make_unique<TrackedTree>(start_leader(command), command, watcher);
  }

 private:
  // Into the command's folder, so that a test can wait until a process has been seen.
  void watch(int pid) override { std::ofstream("watched", std::ios::app) << pid << '\n'; }
  void wake_at(double ms) override { wake_at_ms_ = ms; }

  Descriptor signals_{open_signal_queue()};
  double wake_at_ms_ = HUGE_VAL;
};

}  // namespace

std::unique_ptr<Platform> Platform::create(int argc, char** argv) {
  return std::make_unique<TrackingPlatform>(argc, argv);
}

}  // namespace oma
