// What oma and a keeper say to each other. lib/process/protocol.ts is the other end.
//
// A request is a 32-bit little-endian length, then that many bytes of NUL-terminated fields:
//   start DEADLINE GRACE CWD PROGRAM STDIN STDOUT STDERR MARKER  N SPARE...  N ARGUMENT...  ENVIRONMENT...
//   deadline DEADLINE
//   terminate
//   kill
// DEADLINE is on the clock of uptime_ms(), and GRACE in milliseconds. An empty stdio path means "inherit".
// No file is created: oma reads a log through a descriptor of its own, and would miss a new file of that name.
//
// A report is one line:
//   started PID START
//   failed EXIT-CODE MESSAGE      nothing was started
//   stopping                      the tree is being asked to end, whoever wanted that
//   exited EXIT-CODE              the command itself
//   retiring                      this keeper takes no further command
//   empty CPU-MS PEAK-BYTES       nothing is left, but for spared processes
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace oma {

struct Command {
  std::string cwd;
  std::string program;
  std::string stdin_path;
  std::string stdout_path;
  std::string stderr_path;
  std::string marker;
  std::vector<std::string> spare;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
};

struct Request {
  enum class Kind : uint8_t { kStart, kDeadline, kTerminate, kKill, kMalformed };

  Kind kind = Kind::kMalformed;
  double deadline_ms = 0;
  double grace_ms = 0;
  Command command;
};

class RequestReader {
 public:
  void feed(std::string_view bytes) { buffer_.append(bytes); }

  // Nothing until a request is complete.
  std::optional<Request> next();

 private:
  std::string buffer_;
};

}  // namespace oma
