// The keeper on Linux is the child subreaper: orphans fall to it, so the tree is exactly its descendants.
#include "posix/platform.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <cmath>

#include "linux/children.h"
#include "posix/descriptor.h"
#include "posix/kept_tree.h"
#include "posix/system.h"

namespace oma {
namespace {

class SubreaperTree final : public PosixTree {
 public:
  SubreaperTree(int leader, const Command& command, int omas_session)
      : PosixTree(leader, command), omas_session_(omas_session) {}

  Progress collect() override { return reap(); }

  void kill() override {
    try {
      Process self;
      self.identity = trace().keeper;
      const std::vector<int> spared = spared_pids();  // first, for the children's PIDs go stale fast
      kill_children_and_their_groups(read_child_pids(self), spared, omas_session_);
      PosixTree::kill();
    } catch (const std::system_error&) {
      // It may be the tree that has used up the machine's descriptors. This needs none, and may free some.
      if (!leader_exited()) {
        ::kill(leader().pid, SIGKILL);
        ::kill(-leader().pid, SIGKILL);
      }
      throw;
    }
  }

 private:
  std::vector<int> spared_pids() {
    std::vector<int> pids;
    if (trace().spare.empty()) return pids;
    for (const Member& member : members()) {
      if (member.spared) pids.push_back(member.process.identity.pid);
    }
    return pids;
  }

  int omas_session_;
};

int open_signal_queue() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, kEndTreeSignal);
  return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

int open_timer() {
  const int timer = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC);
  return timer >= 0 ? timer : timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
}

class LinuxPlatform final : public PosixPlatform {
 public:
  LinuxPlatform(int argc, char** argv) : PosixPlatform(argc, argv) {
    if (!signals_ || !timer_) throw_errno("signalfd or timerfd");
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) throw_errno("PR_SET_CHILD_SUBREAPER");
    // While oma lives it wakes a keeper that was stopped. After that nobody would.
    prctl(PR_SET_PDEATHSIG, SIGCONT);
  }

  Wake wait(double until_ms) override {
    set_timer(until_ms);
    pollfd sources[] = {{control(), POLLIN | POLLRDHUP, 0}, {signals_.get(), POLLIN, 0}, {timer_.get(), POLLIN, 0}};
    poll(sources, std::size(sources), -1);

    Wake wake;
    if (sources[0].revents != 0) read_control(wake);
    signalfd_siginfo received{};
    if (sources[1].revents != 0 && read(signals_.get(), &received, sizeof received) > 0) {
      wake.end_requested = received.ssi_signo == kEndTreeSignal;
    }
    // The end of input shows only after the last request has been read, and that may be a start.
    if ((static_cast<unsigned>(sources[0].revents) & POLLRDHUP) != 0) wake.end_requested = true;
    return wake;
  }

  std::unique_ptr<KeptTree> start(const Command& command) override {
    return std::make_unique<SubreaperTree>(start_leader(command), command, first_session_);
  }

 private:
  // Not poll's own timeout, which stands still while the machine sleeps. The time is relative, because a
  // sandbox may give the timer another clock than uptime_ms().
  void set_timer(double until_ms) {
    itimerspec when{};
    if (std::isfinite(until_ms)) {
      const double seconds = std::clamp((until_ms - uptime_ms()) / 1e3, 1e-6, 1e9);
      when.it_value.tv_sec = static_cast<time_t>(seconds);
      when.it_value.tv_nsec = static_cast<long>((seconds - std::floor(seconds)) * 1e9);
    }
    timerfd_settime(timer_.get(), 0, &when, nullptr);
  }

  Descriptor signals_{open_signal_queue()};
  Descriptor timer_{open_timer()};
  int first_session_ = getsid(0);
};

}  // namespace

std::unique_ptr<Platform> Platform::create(int argc, char** argv) {
  return std::make_unique<LinuxPlatform>(argc, argv);
}

}  // namespace oma
