// Following a tree from one process table to the next, on a system where orphans fall to init.
#pragma once

#include <map>
#include <vector>

#include "os/tree.h"
#include "posix/scan.h"

namespace oma {

// Adds to what search_table finds the orphans that only memory ties to the tree: those that a former member
// started, and those in a session that a former member opened.
class Tracker {
 public:
  // How long a member's PID is taken to mean its session. PIDs are given out in turn and never while a session has
  // that number, so the system would have to go through all 99,999 in this time for it to mean a stranger's.
  static constexpr double kSessionTrustMs = 2000;

  // `leader_seen_ms` is when the leader's PID was last certain to be its own; minus infinity for never.
  Tracker(Trace trace, double leader_seen_ms);

  // The living members, parents first.
  std::vector<Member> update(const Scan& scan);

 private:
  // Session numbers, each with the member that had that PID.
  using Sessions = std::map<int, Identity>;

  [[nodiscard]] Sessions trusted_sessions(const Scan& scan) const;
  std::vector<Identity> recognise(const Scan& scan);

  Trace trace_;
  std::map<Identity, double> last_seen_ms_;  // it, or a process in its session
};

}  // namespace oma
