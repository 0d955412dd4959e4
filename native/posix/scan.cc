#include "posix/scan.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

namespace oma {
namespace {

std::string find_markers(const std::string& entries) {
  const std::string environment = '\0' + entries;
  const size_t entry = environment.find('\0' + std::string("OMA_EXECUTION_OWNER="));
  if (entry == std::string::npos) return {};
  return environment.c_str() + entry + 1;
}

}  // namespace

Scan::Scan(double began_ms, std::vector<Process> table, double ended_ms, EnvironmentOf environment_of)
    : began_ms_(began_ms), ended_ms_(ended_ms), table_(std::move(table)), environment_of_(std::move(environment_of)) {
  const auto by_age = [](const Process& one, const Process& other) { return one.identity.start < other.identity.start; };
  std::stable_sort(table_.begin(), table_.end(), by_age);
  for (const Process& process : table_) by_parent_[process.parent].push_back(process);
}

std::vector<Process> Scan::children_of(const Process& parent) const {
  std::vector<Process> children;
  const auto found = by_parent_.find(parent.identity.pid);
  if (found == by_parent_.end()) return children;
  // The table is no snapshot: a "child" older than its parent belonged to an earlier holder of that PID.
  const auto is_younger = [&](const Process& child) { return child.identity.start >= parent.identity.start; };
  std::copy_if(found->second.begin(), found->second.end(), std::back_inserter(children), is_younger);
  return children;
}

bool Scan::carries_marker(int pid, const std::string& marker) const {
  if (marker.empty()) return false;
  auto found = markers_.find(pid);
  if (found == markers_.end()) found = markers_.emplace(pid, find_markers(environment_of_(pid))).first;
  return found->second.find(marker) != std::string::npos;
}

Scan take_scan(uint64_t oldest_start) {
  // Braces are evaluated from left to right.
  return {uptime_ms(), read_process_table(oldest_start), uptime_ms()};
}

const Scan& shared_scan(uint64_t id) {
  static thread_local std::optional<Scan> latest;
  static thread_local uint64_t latest_id = 0;
  if (!latest || id == 0 || id != latest_id) latest = take_scan();
  latest_id = id;
  return *latest;
}

}  // namespace oma
