#include "windows/interrupt.h"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "windows/job.h"
#include "windows/process_handle.h"
#include "windows/spawn.h"

namespace oma {
namespace {

// oma-keeper interrupt KEEPER-PID LEADER-PID LEADER-START MARKER
enum Argument : uint8_t { kVerb = 1, kKeeperPid, kLeaderPid, kLeaderStart, kMarker, kArgumentCount };
constexpr const char* kVerbText = "interrupt";
// Not arguments, which main gets in the ANSI code page. Each name ends with a slash.
constexpr const char* kSpareVariable = "OMA_SPARE";
constexpr DWORD kRoundMs = 50;

std::vector<std::string> read_spare() {
  std::wstring value(UNICODE_STRING_MAX_CHARS, L'\0');
  value.resize(GetEnvironmentVariableW(to_utf16(kSpareVariable).c_str(), value.data(), UNICODE_STRING_MAX_CHARS));
  std::istringstream names(to_utf8(value));
  std::vector<std::string> spare;
  for (std::string name; std::getline(names, name, '/');) spare.push_back(name);
  return spare;
}

// Without this process.
std::vector<DWORD> read_console_users() {
  std::vector<DWORD> pids;
  DWORD count = 16;
  while (count > pids.size()) {
    pids.resize(count);
    count = GetConsoleProcessList(pids.data(), count);
  }
  pids.resize(count);
  pids.erase(std::remove(pids.begin(), pids.end(), GetCurrentProcessId()), pids.end());
  return pids;
}

class Messenger {
 public:
  explicit Messenger(Trace trace) : trace_(std::move(trace)) {
    for (const Member& member : list_tree(trace_)) first_members_.insert(member.process.identity);
  }

  // Later rounds are for a process that was still starting, and for new orphans. Not for a new child of a living
  // parent, which is likely the clean-up that its handler runs.
  void visit_consoles() {
    const std::map<DWORD, Member> members = read_members();
    for (const auto& [pid, member] : members) {
      const Identity& identity = member.process.identity;
      const bool is_orphan = members.count(static_cast<DWORD>(member.process.parent)) == 0;
      if (member.spared || member.nested || asked_.count(identity) != 0) continue;
      if (!is_orphan && first_members_.count(identity) == 0) continue;
      if (!member.keeper) {
        visit_console_of(identity);
      } else if (signal_process(identity, Signal::kEndTree) == Delivery::kSent) {
        asked_.insert(identity);
      }
    }
  }

 private:
  [[nodiscard]] std::map<DWORD, Member> read_members() const {
    std::map<DWORD, Member> members;
    for (const Member& member : list_tree(trace_)) members.emplace(member.process.identity.pid, member);
    return members;
  }

  void visit_console_of(const Identity& identity) {
    const Handle keeps_its_pid = open_process(identity);
    if (!keeps_its_pid || AttachConsole(static_cast<DWORD>(identity.pid)) == FALSE) return;
    survive_console_events();
    if (interrupt(read_console_users())) Sleep(kRoundMs);  // leaving at once would drop the handler too soon
    FreeConsole();
  }

  // Ctrl-C is what programs handle, but it goes to the whole console. Where others are on it, only Ctrl-Break can be
  // aimed: at the keeper's process group, which is the tree without those of nested keepers.
  bool interrupt(const std::vector<DWORD>& users) {
    const std::map<DWORD, Member> members = read_members();  // after `users`, so that no newcomer looks foreign
    std::vector<Identity> ours;
    bool has_others = false;
    for (const DWORD pid : users) {
      const auto found = members.find(pid);
      if (found == members.end() || found->second.nested) {
        const auto process = read_process(static_cast<int>(pid));
        has_others = has_others || !process || process->alive;
      } else if (found->second.spared || asked_.count(found->second.process.identity) != 0) {
        return false;
      } else {
        ours.push_back(found->second.process.identity);
      }
    }
    if (ours.empty()) return false;
    asked_.insert(ours.begin(), ours.end());
    return (has_others ? GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, static_cast<DWORD>(trace_.keeper.pid))
                       : GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0)) != FALSE;
  }

  Trace trace_;
  std::set<Identity> first_members_;
  std::set<Identity> asked_;
};

}  // namespace

Handle start_messenger(const Trace& trace) {
  Handle job(CreateJobObjectW(nullptr, nullptr));
  if (!job) throw_last_error("CreateJobObject");
  set_kill_on_close(job, true);

  std::string spare;
  for (const std::string& name : trace.spare) spare += name + '/';
  SetEnvironmentVariableW(to_utf16(kSpareVariable).c_str(), to_utf16(spare).c_str());

  Spawn spawn;
  spawn.program = to_utf8(executable_path(open_process(trace.keeper)));
  spawn.command_line = std::string("oma-keeper ") + kVerbText + ' ' + std::to_string(trace.keeper.pid) + ' ' +
                       std::to_string(trace.leader.pid) + ' ' + std::to_string(trace.leader.start) + ' ' + trace.marker;
  spawn.flags = DETACHED_PROCESS;
  spawn.job = job.get();
  start_process(spawn);
  return job;
}

bool is_messenger(const std::vector<std::string>& arguments) {
  return arguments.size() == kArgumentCount && arguments[kVerb] == kVerbText;
}

void run_messenger(const std::vector<std::string>& arguments) {
  Messenger messenger({{std::stoi(arguments[kKeeperPid]), 0},
                       {std::stoi(arguments[kLeaderPid]), std::stoull(arguments[kLeaderStart])},
                       {},
                       arguments[kMarker],
                       read_spare()});
  for (;; Sleep(kRoundMs)) messenger.visit_consoles();
}

void survive_console_events() {
  struct Handler {
    static BOOL WINAPI swallow(DWORD /*event*/) { return TRUE; }
  };
  SetConsoleCtrlHandler(Handler::swallow, TRUE);
}

}  // namespace oma
