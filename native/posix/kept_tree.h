#pragma once

#include <set>
#include <vector>

#include "keeper/platform.h"
#include "os/tree.h"

namespace oma {

// Reaps and signals a tree; each OS says how its members are found.
class PosixTree : public KeptTree {
 public:
  PosixTree(int leader, const Command& command);

  [[nodiscard]] Identity leader() const override { return trace_.leader; }
  void terminate() override;
  void terminate_new_orphans() override;
  void kill() override;
  bool only_spared_left() override;
  bool send(TreeSignal signal) override;

 protected:
  virtual std::vector<Member> members() { return list_tree(trace_); }

  // `empty` says that the keeper has no child left.
  Progress reap();

  Trace& trace() { return trace_; }
  // Until then its PID, and a group of that number, are the tree's.
  [[nodiscard]] bool leader_exited() const { return leader_exited_; }

 private:
  void ask_to_end(const Member& member);

  Trace trace_;
  Progress totals_;
  bool leader_exited_ = false;
  std::set<Identity> asked_;
};

}  // namespace oma
