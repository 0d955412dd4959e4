// The half of the keeper's platform that Linux and macOS share.
#pragma once

#include "keeper/platform.h"
#include "posix/replay.h"

namespace oma {

class PosixPlatform : public Platform {
 public:
  // Takes the arguments that KeeperLink::start gives.
  PosixPlatform(int argc, char** argv);

  void interrupt_wait() override;
  void report(std::string_view lines) override;
  void release_input() override { replay_.reset(); }
  void leave_behind(const std::function<void()>& work) override;

 protected:
  // Negative once oma is gone.
  [[nodiscard]] int control() const { return owner_gone_ ? -1 : control_; }

  // Call it when control() is readable.
  void read_control(Wake& wake);

  // Returns the PID. Throws StartFailure.
  [[nodiscard]] int start_leader(const Command& command);

 private:
  int control_ = -1;
  bool owner_gone_ = false;
  bool share_terminal_ = false;
  std::optional<Replay> replay_;
  // oma holds the output pipes open too. If the keeper is killed, a TERM handler that prints does not die of SIGPIPE.
  std::vector<int> pipes_for_oma_;
};

}  // namespace oma
