#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "keeper/file.h"
#include "keeper/output.h"
#include "keeper/platform.h"
#include "keeper/protocol.h"

namespace oma {

// Holds one tree for oma, and ends it itself when oma cannot: the dead man's switch.
class Keeper {
 public:
  explicit Keeper(Platform& platform) : platform_(platform), output_(platform) {}

  // Returns once the tree is empty and its output is in the logs, or once it is clear that there will be no tree.
  void run();

 private:
  // A keeper only ever moves down this list.
  enum class Phase : uint8_t { kWaiting, kRunning, kGrace, kKilling, kFlushing, kDone };
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  void handle(Request request);
  void start(Request& request);
  void refuse(const StartFailure& failure);
  void set_deadline(double deadline_ms);
  void begin_grace();
  void begin_killing();
  void observe();
  void record_ending(int exit_code);
  void enforce();
  void flush();
  void report(const std::string& line) { reports_ += report_line(line); }

  Platform& platform_;
  Output output_;
  RequestReader requests_;
  std::string reports_;
  Phase phase_ = Phase::kWaiting;
  bool must_stop_ = false;
  std::optional<Request> start_;  // kept from when it is read

  std::unique_ptr<KeptTree> tree_;
  std::unique_ptr<File> endings_;
  std::optional<TreeSignal> stop_signal_;  // in place of the polite request, while the command itself runs
  bool left_spared_ = false;
  double grace_ms_ = 0;
  double phase_ends_ms_ = kNever;
  double next_sweep_ms_ = kNever;
  double sweep_interval_ms_ = 0;
};

}  // namespace oma
