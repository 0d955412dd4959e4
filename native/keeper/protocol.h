// What oma and a keeper say to each other. lib/process/protocol.ts is the other end, and docs/keeper.md explains each.
//
// A request is a 32-bit little-endian length, then that many bytes of NUL-terminated fields:
//   start DEADLINE GRACE CWD PROGRAM MARKER ENDINGS  3 x (ROUTE PATH)  LOG-BYTES OPEN-FILES
//         N IGNORED-SIGNAL...  N SPARE...  N ARGUMENT...  ENVIRONMENT...
//   deadline DEADLINE
//   signal NUMBER all|leader
//   stop-with NUMBER all|leader
//   terminate
//   kill
//   drop STREAM
// DEADLINE is on the clock of uptime_ms(), and GRACE in milliseconds.
//
// A report is one line:
//   failed EXIT-CODE MESSAGE      nothing was started, and the keeper exits
//   started PID START
//   stopping                      the tree is being asked to end, whoever wanted that
//   exited EXIT-CODE SIGNAL       the command itself; SIGNAL is 0 unless one killed it
//   full STREAM                   a followed log is at its bound, and waits for `drop`
//   unlogged MESSAGE              a log cannot be written
//   empty CPU-MS PEAK-BYTES LEFT  the tree is over; LEFT is "nothing" or "spared"
//   logged                        all output is in the logs, and the keeper exits
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace oma {

// How one of stdin, stdout and stderr is connected.
enum class Route : uint8_t {
  kInherit,
  kFile,         // to an existing file, directly
  kLog,          // through a pipe, into a bounded log
  kFollowedLog,  // the same, but nothing is dropped before oma has read it
  kReplay,       // oma's own input, after what earlier attempts have used of it
};

// Descriptors, or handles on Windows.
struct Ends {
  intptr_t keepers = 0;
  intptr_t commands = 0;
};

struct Stream {
  Route route = Route::kInherit;
  std::string path;
  std::optional<Ends> pipe;  // once the keeper has made one
};

struct Command {
  std::string cwd;  // empty for the keeper's own, which is oma's
  std::string program;
  std::string marker;
  std::string endings_path;  // empty if the command's end is not to be recorded
  std::array<Stream, 3> stdio;
  uint64_t max_log_bytes = 0;
  uint64_t max_open_files = 0;  // the soft limit; 0 for the keeper's own
  std::vector<int> ignored_signals;
  std::vector<std::string> spare;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
};

// A POSIX signal, and who in the tree gets it.
struct TreeSignal {
  int number = 0;
  bool leader_only = false;
};

struct Request {
  enum class Kind : uint8_t { kStart, kDeadline, kSignal, kStopWith, kTerminate, kKill, kDrop, kMalformed };

  Kind kind = Kind::kMalformed;
  double deadline_ms = 0;
  double grace_ms = 0;
  Command command;
  TreeSignal signal;
  size_t stream = 0;
};

// A report as it is sent. A message may hold a path, and a path may hold a line break.
std::string report_line(std::string text);

class RequestReader {
 public:
  void feed(std::string_view bytes) { buffer_.append(bytes); }

  // Nothing until a request is complete.
  std::optional<Request> next();

 private:
  std::string buffer_;
};

}  // namespace oma
