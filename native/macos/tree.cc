#include "os/tree.h"

#include <cmath>

#include "posix/tracker.h"

namespace oma {

// Without the keeper's memory, so it may find fewer than the keeper does.
std::vector<Member> list_tree(const Trace& trace, uint64_t scan_id) {
  return Tracker(trace, -HUGE_VAL).update(shared_scan(scan_id));
}

bool adopt_orphans() { return false; }

}  // namespace oma
