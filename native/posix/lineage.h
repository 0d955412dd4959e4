// Working out a tree's members from who is whose child.
#pragma once

#include <functional>
#include <vector>

#include "os/tree.h"
#include "posix/scan.h"

namespace oma {

using ChildrenOf = std::function<std::vector<Process>(const Process&)>;

// The living ones among `roots` and their descendants, parents first.
std::vector<Member> with_descendants(const std::vector<Process>& roots, const ChildrenOf& children_of,
                                     const Trace& trace);

ChildrenOf children_in(const Scan& scan);

// Best effort, for when no subreaper holds the tree together: the union of the keeper's children, the known
// processes, those that carry the marker, the leader's session, and all their descendants.
std::vector<Member> search_table(const Scan& scan, const Trace& trace);

}  // namespace oma
