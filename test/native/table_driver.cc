// Feeds the macOS code what Linux cannot produce.
//   table-driver strings   splits stdin as KERN_PROCARGS2; prints the arguments, a newline and the environment
//   table-driver tracker   reads "KEEPER LEADER", then scans of "MS COUNT PROCESS...", and prints each one's members
// An identity is "PID START", and a process "IDENTITY PARENT CREATOR SESSION ALIVE COALITION BY-LAUNCHD MARKED".
#include <iostream>
#include <iterator>
#include <set>
#include <string>

#include "macos/arguments.h"
#include "posix/tracker.h"

namespace {

std::istream& operator>>(std::istream& input, oma::Identity& identity) {
  return input >> identity.pid >> identity.start;
}

void split_strings() {
  const auto strings = oma::split_start_strings(std::string(std::istreambuf_iterator<char>(std::cin), {}));
  std::cout << strings.arguments << '\n' << strings.environment;
}

void track() {
  oma::Trace trace;
  std::cin >> trace.keeper >> trace.leader;
  trace.marker = "tree";
  oma::Tracker tracker(trace, 0);
  double ms = 0;
  for (size_t count = 0; std::cin >> ms >> count;) {
    std::vector<oma::Process> table(count);
    std::set<int> marked;
    for (oma::Process& one : table) {
      bool is_marked = false;
      std::cin >> one.identity >> one.parent >> one.creator >> one.session >> one.alive;
      std::cin >> one.coalition >> one.started_by_launchd >> is_marked;
      if (is_marked) marked.insert(one.identity.pid);
    }
    const auto environment_of = [&](int pid) { return marked.count(pid) == 0 ? "" : "OMA_EXECUTION_OWNER=tree"; };
    for (const oma::Member& member : tracker.update({ms, table, ms, environment_of})) {
      std::cout << member.process.identity.start << ' ';
    }
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an abort fails the test
  if (argc == 2 && std::string_view(argv[1]) == "strings") {
    split_strings();
  } else {
    track();
  }
}
