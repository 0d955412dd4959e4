#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "keeper/platform.h"
#include "keeper/protocol.h"

namespace oma {

// Holds one tree at a time for oma, and ends it itself when oma cannot: the dead man's switch.
class Keeper {
 public:
  explicit Keeper(Platform& platform) : platform_(platform) {}

  // Returns once it has retired and no tree is left.
  void run();

 private:
  enum class Phase : uint8_t { kRunning, kGrace, kKilling };
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  void handle(Request request);
  void start(const Request& request);
  void set_deadline(double deadline_ms);
  void retire();
  void begin_grace();
  void begin_killing();
  void observe();
  void enforce();
  void report(const std::string& line) { reports_ += line + '\n'; }

  Platform& platform_;
  RequestReader requests_;
  std::optional<Request> wanted_;  // a start that has been read, and not yet acted on
  std::string reports_;
  bool retiring_ = false;

  std::unique_ptr<KeptTree> tree_;
  Phase phase_ = Phase::kRunning;
  double grace_ms_ = 0;
  double phase_ends_ms_ = kNever;
  double next_sweep_ms_ = kNever;
  double sweep_interval_ms_ = 0;
};

}  // namespace oma
