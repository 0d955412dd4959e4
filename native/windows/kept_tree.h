#pragma once

#include <memory>
#include <vector>

#include "keeper/platform.h"
#include "os/tree.h"
#include "windows/win32.h"

namespace oma {

// The processes whose exit may change a tree's progress. Waiting for one at a time is enough: all must go.
using Awaited = std::vector<Handle>;

// A tree is the members of one job, and its runaways. The job's end is read from its count, not from a completion
// port, whose messages may be lost or come from a nested job.
class JobTree final : public KeptTree {
 public:
  JobTree(Handle job, Handle leader, const Command& command);

  [[nodiscard]] Identity leader() const override { return trace_.leader; }
  [[nodiscard]] std::weak_ptr<const Awaited> awaited() const { return awaited_; }

  Progress collect() override;
  void terminate() override;
  void terminate_new_orphans() override {}  // the messenger stays, and sees to them
  void kill() override;
  bool only_spared_left() override;

 private:
  void await_members();
  void let_go(const std::vector<Member>& spared);

  Handle job_;
  Handle leader_;  // until its exit has been reported
  Handle messenger_;
  Trace trace_;
  std::shared_ptr<Awaited> awaited_ = std::make_shared<Awaited>();
};

}  // namespace oma
