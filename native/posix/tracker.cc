#include "posix/tracker.h"

#include <cmath>
#include <set>
#include <utility>

#include "posix/lineage.h"

namespace oma {

Tracker::Tracker(Trace trace, double leader_seen_ms) : trace_(std::move(trace)) {
  for (const Identity& known : trace_.known) last_seen_ms_[known] = -HUGE_VAL;
  if (trace_.leader.pid != 0) last_seen_ms_[trace_.leader] = leader_seen_ms;
}

std::vector<Member> Tracker::update(const Scan& scan) {
  trace_.known = recognise(scan);

  std::vector<Member> members = search_table(scan, trace_);
  for (const Member& member : members) last_seen_ms_[member.process.identity] = scan.began_ms();
  for (auto entry = last_seen_ms_.begin(); entry != last_seen_ms_.end();) {
    entry = scan.began_ms() - entry->second > kSessionTrustMs ? last_seen_ms_.erase(entry) : std::next(entry);
  }
  return members;
}

// Every member counts, for it may have called setsid since it was seen.
Tracker::Sessions Tracker::trusted_sessions(const Scan& scan) const {
  Sessions sessions;
  for (const auto& [identity, seen_ms] : last_seen_ms_) {
    if (scan.ended_ms() - seen_ms <= kSessionTrustMs) sessions[identity.pid] = identity;
  }
  for (const Process& process : scan.table()) {
    if (last_seen_ms_.count(process.identity) == 0) sessions.erase(process.identity.pid);
  }
  return sessions;
}

// One pass is enough, because the oldest come first. Zombies count: they may be all that is left of a link.
std::vector<Identity> Tracker::recognise(const Scan& scan) {
  Sessions sessions = trusted_sessions(scan);
  std::set<uint64_t> creators;
  for (const auto& entry : last_seen_ms_) creators.insert(entry.first.start);
  creators.erase(0);  // "unknown"

  std::vector<Identity> recognised;
  std::set<int> parents;
  for (const Process& process : scan.table()) {
    const auto session = sessions.find(process.session);
    if (session != sessions.end()) {
      last_seen_ms_[session->second] = scan.began_ms();
    } else if (last_seen_ms_.count(process.identity) == 0 && parents.count(process.parent) == 0 &&
               creators.count(process.creator) == 0) {
      continue;
    }
    recognised.push_back(process.identity);
    last_seen_ms_[process.identity] = scan.began_ms();
    sessions[process.identity.pid] = process.identity;
    parents.insert(process.identity.pid);
    creators.insert(process.identity.start);
  }
  return recognised;
}

}  // namespace oma
