// What the keeper needs from each OS.
#pragma once

#include <cstdint>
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
};

struct Progress {
  std::optional<int> exit_code;  // given once
  bool empty = false;
  double cpu_ms = 0;  // totals so far
  uint64_t peak_bytes = 0;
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
  virtual void report(std::string_view lines) = 0;

  // Throws StartFailure.
  virtual std::unique_ptr<KeptTree> start(const Command& command) = 0;
};

}  // namespace oma
