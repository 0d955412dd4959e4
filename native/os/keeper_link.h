// oma's end of the pipe to a keeper that it starts.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "os/process.h"

namespace oma {

struct KeeperOptions {
  std::string path;
  bool share_terminal = false;   // its one command stays in oma's session and process group
  std::vector<int> descriptors;  // passed on, besides stdio
};

class KeeperLink {
 public:
  // Throws std::system_error.
  static std::unique_ptr<KeeperLink> start(const KeeperOptions& options);

  virtual ~KeeperLink() = default;
  [[nodiscard]] virtual Identity identity() const = 0;

  // Waits a bounded time. False if the keeper did not take all of it.
  virtual bool send(std::string_view bytes) = 0;

  // Blocks, on a thread of its own. Empty once the keeper has exited and has been reaped.
  virtual std::string receive() = 0;

  // To the keeper this looks like oma's death.
  virtual void hang_up() = 0;
};

}  // namespace oma
