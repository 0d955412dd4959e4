// What the keeper needs from each OS.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "keeper/protocol.h"
#include "os/process.h"

namespace oma {

struct StartFailure {
  int exit_code = 0;  // 127 and 126 as in a shell, else 125
  std::string message;
  bool may_pass = false;  // the program's file is still open for writing somewhere
};

struct Progress {
  std::optional<int> exit_code;  // given once
  bool empty = false;
  double cpu_ms = 0;  // totals so far
  uint64_t peak_bytes = 0;
  int signal = 0;  // with `exit_code`, if one killed the command
};

// A command and all that it starts.
class KeptTree {
 public:
  virtual ~KeptTree() = default;
  [[nodiscard]] virtual Identity leader() const = 0;
  virtual Progress collect() = 0;

  // The polite request, to every member.
  virtual void terminate() = 0;
  // The same, to members that were missed and that no parent waits for. None is ever asked twice.
  virtual void terminate_new_orphans() = 0;
  // One round; the keeper repeats it until the tree is empty.
  virtual void kill() = 0;
  virtual bool only_spared_left() = 0;
  // False on a system that has no signals.
  virtual bool send(TreeSignal /*signal*/) { return false; }
};

struct Wake {
  std::string input;
  bool owner_gone = false;     // given once
  bool end_requested = false;  // by Signal::kEndTree
};

class Platform {
 public:
  // Throws if this process cannot hold a tree.
  static std::unique_ptr<Platform> create(int argc, char** argv);

  virtual ~Platform() = default;

  // Returns on input, on a change in the tree, and at `until_ms` on the clock of uptime_ms(), which may be infinite.
  virtual Wake wait(double until_ms) = 0;
  // Makes `wait` return. Any thread may call it.
  virtual void interrupt_wait() = 0;
  virtual void report(std::string_view lines) = 0;

  // Throws StartFailure.
  virtual std::unique_ptr<KeptTree> start(const Command& command) = 0;
  // Stops reading oma's input for a command with Route::kReplay.
  virtual void release_input() {}
  // Does `work` in a process that outlives the keeper, where the system can fork. No other thread may be running.
  virtual void leave_behind(const std::function<void()>& /*work*/) {}
};

}  // namespace oma
