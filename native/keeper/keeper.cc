#include "keeper/keeper.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace oma {
namespace {

// How long past the deadline oma may take before it counts as frozen.
constexpr double kPatienceMs = 1000;
constexpr double kSweepMs = 50;
constexpr double kFirstKillSweepMs = 1;
// Only a process that cannot be killed keeps the sweeps going this long.
constexpr double kSlowestSweepMs = 1000;
// A program that has just been written may stay busy while another process still holds its descriptor.
constexpr double kStartRetryMs = 10;
constexpr double kStartPatienceMs = 2000;
constexpr int kTimeoutExitCode = 124;
constexpr int kOwnErrorExitCode = 125;

std::unique_ptr<File> open_if_possible(const std::string& path) {
  try {
    return path.empty() ? nullptr : File::open(path);
  } catch (const std::system_error&) {
    return nullptr;
  }
}

}  // namespace

void Keeper::run() {
  while (phase_ != Phase::kDone) {
    const Wake wake = platform_.wait(std::min(phase_ends_ms_, next_sweep_ms_));
    if (wake.owner_gone || wake.end_requested) {
      must_stop_ = true;
      output_.stop_waiting_for_oma();
    }
    requests_.feed(wake.input);
    try {
      observe();  // first, so that a command that has already exited is not reported as stopped
      while (auto request = requests_.next()) handle(std::move(*request));
      // After all requests, because a keeper that was frozen finds a start and the stop that overtook it together.
      if (must_stop_) begin_grace();
      if (phase_ == Phase::kWaiting && start_) start(*start_);
      enforce();
    } catch (const std::system_error&) {
      // Out of descriptors or memory. Leaving would let the tree go, so try again shortly.
      next_sweep_ms_ = uptime_ms() + kSweepMs;
    }
    if (phase_ == Phase::kFlushing) flush();
    reports_ += output_.take_reports();
    if (!reports_.empty()) platform_.report(std::exchange(reports_, {}));
  }
  // A spared process would die of SIGPIPE at its next word. The keeper's own exit must say that the tree is empty.
  if (left_spared_) platform_.leave_behind([this] { output_.carry_on(); });
}

void Keeper::handle(Request request) {
  switch (request.kind) {
    case Request::Kind::kStart:
      if (!start_) start_ = std::move(request);
      break;
    case Request::Kind::kDeadline:
      set_deadline(request.deadline_ms);
      break;
    case Request::Kind::kSignal:
      if (tree_) tree_->send(request.signal);
      break;
    case Request::Kind::kStopWith:
      if (phase_ <= Phase::kRunning) stop_signal_ = request.signal;
      break;
    case Request::Kind::kKill:
      begin_grace();
      begin_killing();
      break;
    case Request::Kind::kDrop:
      output_.allow_drop(request.stream);
      break;
    case Request::Kind::kTerminate:
    case Request::Kind::kMalformed:
      must_stop_ = true;
      break;
  }
}

void Keeper::start(Request& request) {
  // A start that has failed wakes the keeper at once, by the SIGCHLD of its child.
  if (next_sweep_ms_ != kNever && uptime_ms() < std::min(next_sweep_ms_, phase_ends_ms_)) return;
  Command& command = request.command;
  try {
    // oma may have been frozen between admitting the command and asking for it.
    if (uptime_ms() >= request.deadline_ms) throw StartFailure{kTimeoutExitCode, "the deadline has passed"};
    endings_ = open_if_possible(command.endings_path);
    output_.connect(command);
    tree_ = platform_.start(command);
  } catch (const StartFailure& failure) {
    next_sweep_ms_ = uptime_ms() + kStartRetryMs;
    phase_ends_ms_ = std::min(phase_ends_ms_, uptime_ms() + kStartPatienceMs);
    if (!failure.may_pass || uptime_ms() >= phase_ends_ms_) refuse(failure);
    return;
  } catch (const std::system_error& error) {
    refuse({kOwnErrorExitCode, error.what()});
    return;
  }
  output_.close_commands_ends();
  phase_ = Phase::kRunning;
  phase_ends_ms_ = next_sweep_ms_ = kNever;
  grace_ms_ = request.grace_ms;
  set_deadline(request.deadline_ms);
  const Identity leader = tree_->leader();
  report("started " + std::to_string(leader.pid) + ' ' + std::to_string(leader.start));
}

void Keeper::refuse(const StartFailure& failure) {
  platform_.release_input();
  report("failed " + std::to_string(failure.exit_code) + ' ' + failure.message);
  phase_ = Phase::kDone;
}

void Keeper::set_deadline(double deadline_ms) {
  if (start_) start_->deadline_ms = std::min(start_->deadline_ms, deadline_ms);
  if (phase_ != Phase::kRunning) return;
  phase_ends_ms_ = std::min(phase_ends_ms_, deadline_ms + std::min(grace_ms_, kPatienceMs));
}

// Does nothing the second time, so each process gets one TERM however many parties ask.
void Keeper::begin_grace() {
  if (phase_ == Phase::kWaiting) refuse({kOwnErrorExitCode, "it was stopped before it started"});
  if (phase_ != Phase::kRunning) return;
  report("stopping");
  phase_ = Phase::kGrace;
  phase_ends_ms_ = uptime_ms() + grace_ms_;
  if (!stop_signal_ || !tree_->send(*stop_signal_)) {
    stop_signal_.reset();
    tree_->terminate();
  }
  next_sweep_ms_ = uptime_ms() + kSweepMs;
}

void Keeper::begin_killing() {
  if (phase_ != Phase::kGrace) return;
  phase_ = Phase::kKilling;
  phase_ends_ms_ = kNever;
  sweep_interval_ms_ = kFirstKillSweepMs;
}

void Keeper::observe() {
  if (!tree_) return;
  const Progress progress = tree_->collect();
  if (progress.exit_code) {
    record_ending(*progress.exit_code);
    report("exited " + std::to_string(*progress.exit_code) + ' ' + std::to_string(progress.signal));
    // What the command leaves behind is asked in the usual way.
    if (std::exchange(stop_signal_, std::nullopt) && phase_ == Phase::kGrace && !progress.empty) tree_->terminate();
  }
  left_spared_ = !progress.empty && uptime_ms() >= next_sweep_ms_ && tree_->only_spared_left();
  if (!progress.empty && !left_spared_) return;
  report("empty " + std::to_string(static_cast<uint64_t>(progress.cpu_ms)) + ' ' + std::to_string(progress.peak_bytes) +
         (left_spared_ ? " spared" : " nothing"));
  tree_.reset();
  platform_.release_input();
  phase_ = Phase::kFlushing;
  phase_ends_ms_ = kNever;
}

// Before oma is told, and always, since oma may die between hearing of the end and writing it down.
void Keeper::record_ending(int exit_code) {
  const std::unique_ptr<File> endings = std::move(endings_);
  if (!endings || !start_) return;
  try {
    const char* manner = phase_ == Phase::kRunning ? " finished\n" : " stopped\n";
    endings->append(start_->command.marker + ' ' + std::to_string(exit_code) + manner);
  } catch (const std::system_error&) {
    return;  // A command whose end is unknown is run again, which is safe.
  }
}

void Keeper::enforce() {
  if (!tree_) return;
  if (phase_ == Phase::kRunning && uptime_ms() >= phase_ends_ms_) begin_grace();
  if (phase_ == Phase::kGrace && uptime_ms() >= phase_ends_ms_) begin_killing();

  if (phase_ == Phase::kKilling) {
    tree_->kill();
    next_sweep_ms_ = uptime_ms() + sweep_interval_ms_;
    sweep_interval_ms_ = std::min(sweep_interval_ms_ * 2, kSlowestSweepMs);
  } else if (uptime_ms() >= next_sweep_ms_) {
    next_sweep_ms_ = phase_ == Phase::kGrace ? uptime_ms() + kSweepMs : kNever;
    if (phase_ == Phase::kGrace && !stop_signal_) tree_->terminate_new_orphans();
  }
}

void Keeper::flush() {
  next_sweep_ms_ = uptime_ms() + kSweepMs;
  if (!output_.finish()) return;
  reports_ += output_.take_reports();
  report("logged");
  phase_ = Phase::kDone;
}

}  // namespace oma
