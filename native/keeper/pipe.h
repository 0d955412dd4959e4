#pragma once

#include <cstddef>
#include <memory>

#include "keeper/protocol.h"

namespace oma {

// A pipe from the tree to the keeper. One thread reads it, and another may end that.
class OutputPipe {
 public:
  // Throws std::system_error.
  static std::unique_ptr<OutputPipe> create();

  virtual ~OutputPipe() = default;

  [[nodiscard]] virtual Ends ends() const = 0;
  virtual void close_commands_end() = 0;

  // Waits for bytes. Returns 0 once every writer has gone, or once `interrupt` has been called.
  virtual size_t read(char* buffer, size_t capacity) = 0;
  // Call it again until the reader has returned, because Windows can only cancel a read that has begun.
  virtual void interrupt() = 0;
  // Lets `read` wait again. Only the reading thread calls it.
  virtual void resume() = 0;
  // How many bytes can be read without waiting.
  [[nodiscard]] virtual size_t waiting_bytes() const = 0;
  // Does not wait, and pays no heed to `interrupt`. `capacity` must be at most waiting_bytes().
  virtual size_t read_waiting(char* buffer, size_t capacity) = 0;
};

}  // namespace oma
