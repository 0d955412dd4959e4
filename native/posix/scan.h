// One reading of the process table, in which any number of trees can be looked for.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "os/process.h"
#include "posix/system.h"

namespace oma {

class Scan {
 public:
  using EnvironmentOf = std::function<std::string(int pid)>;

  // Reading a table takes time, on the clock of uptime_ms().
  Scan(double began_ms, std::vector<Process> table, double ended_ms, EnvironmentOf environment_of = read_environment);

  [[nodiscard]] double began_ms() const { return began_ms_; }
  [[nodiscard]] double ended_ms() const { return ended_ms_; }
  // Oldest first, zombies included.
  [[nodiscard]] const std::vector<Process>& table() const { return table_; }
  [[nodiscard]] std::vector<Process> children_of(const Process& parent) const;
  // Whether its OMA_EXECUTION_OWNER holds this tree's entry.
  [[nodiscard]] bool carries_marker(int pid, const std::string& marker) const;

 private:
  double began_ms_;
  double ended_ms_;
  std::vector<Process> table_;
  EnvironmentOf environment_of_;
  std::unordered_map<int, std::vector<Process>> by_parent_;
  mutable std::unordered_map<int, std::string> markers_;  // read when first asked for
};

Scan take_scan(uint64_t oldest_start = 0);

// The same scan for as long as `id` stays the same; with 0, always a new one. Valid until the next call.
const Scan& shared_scan(uint64_t id);

}  // namespace oma
