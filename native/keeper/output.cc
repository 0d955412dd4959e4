#include "keeper/output.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace oma {
namespace {

constexpr size_t kBufferBytes = size_t{256} << 10U;

}  // namespace

Output::~Output() {
  close_commands_ends();
  stop_waiting_for_oma();
  while (!finish()) std::this_thread::yield();
}

void Output::connect(Command& command) {
  for (const size_t index : {size_t{1}, size_t{2}}) {
    Stream& stream = command.stdio.at(index);
    if (stream.pipe || (stream.route != Route::kLog && stream.route != Route::kFollowedLog)) continue;
    // One pipe for both keeps their order.
    if (index == 2 && stream.path == command.stdio[1].path) {
      stream.pipe = command.stdio[1].pipe;
      continue;
    }
    Carrier& carrier = carriers_.at(index);
    const auto before_drop = [this, index, is_followed = stream.route == Route::kFollowedLog] {
      if (is_followed) await_drop(index);
    };
    carrier.log = std::make_unique<BoundedLog>(stream.path, command.max_log_bytes, before_drop);
    carrier.pipe = OutputPipe::create();
    // Not a vector, which would touch every page, for a command that may never write.
    carrier.buffer.reset(new char[kBufferBytes]);
    launch(carrier);
    stream.pipe = carrier.pipe->ends();
  }
}

void Output::close_commands_ends() {
  for (Carrier& carrier : carriers_) {
    if (carrier.pipe) carrier.pipe->close_commands_end();
  }
}

std::string Output::take_reports() {
  const std::lock_guard lock(mutex_);
  return std::exchange(reports_, {});
}

void Output::allow_drop(size_t stream) {
  const std::lock_guard lock(mutex_);
  carriers_.at(stream).awaits_drop = false;
  drop_allowed_.notify_all();
}

void Output::stop_waiting_for_oma() {
  const std::lock_guard lock(mutex_);
  waits_for_oma_ = false;
  drop_allowed_.notify_all();
}

bool Output::finish() {
  {
    const std::lock_guard lock(mutex_);
    bool is_finished = true;
    for (Carrier& carrier : carriers_) {
      if (!carrier.is_running) continue;
      carrier.pipe->interrupt();
      is_finished = false;
    }
    if (!is_finished) return false;
  }
  join();
  return true;
}

void Output::carry_on() {
  stop_waiting_for_oma();
  for (Carrier& carrier : carriers_) {
    if (!carrier.pipe) continue;
    carrier.pipe->resume();
    launch(carrier);
  }
  join();
}

void Output::launch(Carrier& carrier) {
  const std::lock_guard lock(mutex_);
  carrier.thread = std::thread(&Output::carry, this, std::ref(carrier));
  carrier.is_running = true;
}

void Output::carry(Carrier& carrier) {
  char* const buffer = carrier.buffer.get();
  while (const size_t count = carrier.pipe->read(buffer, kBufferBytes)) write(carrier, {buffer, count});
  // Counted once, so that a writer outside the tree cannot keep the keeper here.
  for (size_t left = carrier.pipe->waiting_bytes(); left > 0;) {
    const size_t count = carrier.pipe->read_waiting(buffer, std::min(left, kBufferBytes));
    write(carrier, {buffer, count});
    left = count == 0 ? 0 : left - count;
  }
  try {
    if (carrier.log) carrier.log->restore_if_deleted();
  } catch (const std::system_error&) {
    carrier.log.reset();  // The command is over, so there is nothing to stop.
  }
  const std::lock_guard lock(mutex_);
  carrier.is_running = false;
  platform_.interrupt_wait();
}

// After a failure the pipe is still emptied, so that the command can act on the stop that oma will make.
void Output::write(Carrier& carrier, std::string_view bytes) {
  try {
    if (carrier.log) carrier.log->append(bytes);
  } catch (const std::exception& error) {
    carrier.log.reset();
    const std::lock_guard lock(mutex_);
    reports_ += report_line(std::string("unlogged ") + error.what());
    platform_.interrupt_wait();
  }
}

void Output::await_drop(size_t stream) {
  Carrier& carrier = carriers_.at(stream);
  std::unique_lock lock(mutex_);
  if (!waits_for_oma_) return;
  carrier.awaits_drop = true;
  reports_ += report_line("full " + std::to_string(stream));
  platform_.interrupt_wait();
  drop_allowed_.wait(lock, [&] { return !carrier.awaits_drop || !waits_for_oma_; });
}

void Output::join() {
  for (Carrier& carrier : carriers_) {
    if (carrier.thread.joinable()) carrier.thread.join();
  }
}

}  // namespace oma
