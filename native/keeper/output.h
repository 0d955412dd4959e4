#pragma once

#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "keeper/bounded_log.h"
#include "keeper/pipe.h"
#include "keeper/platform.h"

namespace oma {

// Carries a tree's stdout and stderr from pipes into logs. Each pipe has a thread, so that a slow disk or a flood
// cannot keep the keeper from stopping the tree.
class Output {
 public:
  explicit Output(Platform& platform) : platform_(platform) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  // Makes the pipes that `command` needs, and notes them there. Throws std::system_error.
  void connect(Command& command);
  void close_commands_ends();

  // The `full` and `unlogged` reports since the last call.
  std::string take_reports();
  void allow_drop(size_t stream);
  void stop_waiting_for_oma();

  // For when the tree is empty. Call it until it returns true: what is in the pipes by then is in the logs.
  // It does not wait for the pipes to close, since a process outside the tree may have been handed one.
  bool finish();
  // After `finish`, goes on carrying until every writer has closed its pipe.
  void carry_on();

 private:
  struct Carrier {
    std::unique_ptr<OutputPipe> pipe;
    std::unique_ptr<BoundedLog> log;  // dropped once it has failed
    std::unique_ptr<char[]> buffer;
    std::thread thread;
    bool is_running = false;
    bool awaits_drop = false;
  };

  void launch(Carrier& carrier);
  void carry(Carrier& carrier);
  void write(Carrier& carrier, std::string_view bytes);
  void await_drop(size_t stream);
  void join();

  Platform& platform_;
  std::array<Carrier, 3> carriers_;  // by descriptor
  std::mutex mutex_;                 // guards the carriers' flags, and what follows
  std::condition_variable drop_allowed_;
  std::string reports_;
  bool waits_for_oma_ = true;
};

}  // namespace oma
