// The half of the keeper's platform that Linux and macOS share.
#pragma once

#include "keeper/platform.h"

namespace oma {

class PosixPlatform : public Platform {
 public:
  // Takes the arguments that KeeperLink::start gives.
  PosixPlatform(int argc, char** argv);

  void report(std::string_view lines) override;

 protected:
  // Negative once oma is gone.
  [[nodiscard]] int control() const { return control_; }

  // Call it when control() is readable.
  void read_control(Wake& wake);

  // Returns the PID. Throws StartFailure.
  [[nodiscard]] int start_leader(const Command& command) const;

 private:
  int control_ = -1;
  bool share_terminal_ = false;
};

}  // namespace oma
