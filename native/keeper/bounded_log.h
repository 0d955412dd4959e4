#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "keeper/file.h"

namespace oma {

// A log that never grows past its bound. When it gets there, it loses its middle, and a line there says how much.
//
// PATH.gap then holds "START END DROPPED": the notice lies from byte START to byte END, in place of DROPPED bytes.
// lib/session/log-follower.ts finds its place again by that.
class BoundedLog {
 public:
  // `before_drop` may hold the writer up until the log has been read. Everything here throws std::system_error.
  BoundedLog(const std::string& path, uint64_t max_bytes, std::function<void()> before_drop);

  void append(std::string_view bytes);
  // An agent that tidies up may delete every *.log, and oma reads its usage from the one at this path.
  void restore_if_deleted();

 private:
  struct Gap {
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t dropped = 0;
  };

  void drop_middle();
  [[nodiscard]] Gap read_gap() const;

  std::string path_;
  uint64_t max_bytes_;
  std::function<void()> before_drop_;
  std::unique_ptr<File> file_;
  std::unique_ptr<File> gap_file_;
};

}  // namespace oma
