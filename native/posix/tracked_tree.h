// The keeper's tree on a system without a subreaper. It is portable so that it can be tested on Linux.
#pragma once

#include <set>
#include <vector>

#include "posix/kept_tree.h"
#include "posix/tracker.h"

namespace oma {

// Says when Platform::wait should return, besides what the keeper asks for.
class Watcher {
 public:
  virtual ~Watcher() = default;

  // Whenever this process forks or exits.
  virtual void watch(int pid) = 0;
  // Once, in place of the time given before.
  virtual void wake_at(double ms) = 0;
};

class TrackedTree final : public PosixTree {
 public:
  TrackedTree(int leader, const Command& command, Watcher& watcher);

  Progress collect() override;

 private:
  std::vector<Member> members() override;

  Watcher& watcher_;
  Tracker tracker_;
  std::set<Identity> watched_;
  double rested_at_ms_ = 0;
  int empty_scans_ = 0;  // in a row
};

}  // namespace oma
