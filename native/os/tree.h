// Finding the processes of one supervised command.
#pragma once

#include <string>
#include <vector>

#include "os/process.h"

namespace oma {

struct Trace {
  Identity keeper;
  Identity leader;
  std::vector<Identity> known;     // seen in the tree earlier
  std::string marker;              // this tree's entry in OMA_EXECUTION_OWNER
  std::vector<std::string> spare;  // names of executables
};

struct Member {
  Process process;
  bool spared = false;  // runs a spared executable, or descends from one that does
  bool keeper = false;  // the keeper of a nested oma
  bool nested = false;  // below such a keeper
};

// The living members, parents first, without the tree's own keeper. Where that takes a scan of all processes, calls in
// a row with the same `scan_id` share one, unless it is 0.
std::vector<Member> list_tree(const Trace& trace, uint64_t scan_id = 0);

// Makes this process the heir of orphans whose keeper was killed. False where that is impossible or unsafe.
bool adopt_orphans();

}  // namespace oma
