#include "posix/tracked_tree.h"

#include <algorithm>

namespace oma {
namespace {

// Keeps sessions trusted, and finds by its marker what forked away unseen.
constexpr double kIdleScanMs = Tracker::kSessionTrustMs / 4;
// A build forks all the time, so scans may take only a tenth of the time. Rest that was not needed is saved up to
// a limit, because a double fork is caught only by several scans in a row.
constexpr double kRestPerScan = 10;
constexpr double kMostSavedRestMs = 200;

}  // namespace

TrackedTree::TrackedTree(int leader, const Command& command, Watcher& watcher)
    : PosixTree(leader, command), watcher_(watcher), tracker_(trace(), uptime_ms()) {
  watcher_.watch(leader);
  watcher_.wake_at(uptime_ms());
}

Progress TrackedTree::collect() {
  // Before reaping, so that a scan that throws cannot lose the exit code.
  if (uptime_ms() >= rested_at_ms_) {
    members();
  } else {
    watcher_.wake_at(rested_at_ms_);
  }
  // A scan is no snapshot: it misses the child of a process that forks and exits meanwhile.
  if (empty_scans_ == 1) members();

  Progress progress = reap();
  progress.empty = progress.empty && empty_scans_ > 1;
  if (progress.exit_code) watcher_.wake_at(rested_at_ms_);
  return progress;
}

std::vector<Member> TrackedTree::members() {
  const double began_ms = uptime_ms();
  std::vector<Member> found = tracker_.update(take_scan(trace().keeper.start));
  empty_scans_ = found.empty() ? empty_scans_ + 1 : 0;

  std::set<Identity> watched;
  bool has_newcomer = false;
  for (const Member& member : found) {
    const Identity& identity = member.process.identity;
    watched.insert(identity);
    if (watched_.count(identity) != 0) continue;
    watcher_.watch(identity.pid);
    has_newcomer = true;
  }
  watched_.swap(watched);

  const double now_ms = uptime_ms();
  const double rest_ms = std::min((now_ms - began_ms) * kRestPerScan, kIdleScanMs);
  rested_at_ms_ = std::clamp(rested_at_ms_, now_ms - kMostSavedRestMs, now_ms) + rest_ms;
  // A newcomer may have forked or exited before it was watched.
  watcher_.wake_at(has_newcomer ? rested_at_ms_ : now_ms + kIdleScanMs);
  return found;
}

}  // namespace oma
