#include "keeper/keeper.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace oma {
namespace {

// How long past the deadline oma may take before it counts as frozen.
constexpr double kPatienceMs = 1000;
constexpr double kGraceSweepMs = 50;
constexpr double kFirstKillSweepMs = 1;
// Only a process that cannot be killed keeps the sweeps going this long.
constexpr double kSlowestSweepMs = 1000;
constexpr int kTimeoutExitCode = 124;
constexpr int kOwnErrorExitCode = 125;

}  // namespace

void Keeper::run() {
  while (tree_ || !retiring_) {
    const Wake wake = platform_.wait(std::min(phase_ends_ms_, next_sweep_ms_));
    if (wake.owner_gone || wake.end_requested) retire();
    requests_.feed(wake.input);
    try {
      observe();  // first, so that a command that has already exited is not reported as stopped
      while (auto request = requests_.next()) handle(std::move(*request));
      // Last, because a keeper that was frozen finds a start and the stop that overtook it together.
      if (const auto request = std::exchange(wanted_, std::nullopt)) start(*request);
      if (retiring_) begin_grace();
      enforce();
    } catch (const std::system_error&) {
      // Out of descriptors or memory. Leaving would let the tree go, so try again shortly.
      next_sweep_ms_ = uptime_ms() + kGraceSweepMs;
    }
    if (!reports_.empty()) platform_.report(reports_);
    reports_.clear();
  }
}

void Keeper::handle(Request request) {
  switch (request.kind) {
    case Request::Kind::kStart:
      if (!tree_) wanted_ = std::move(request);
      break;
    case Request::Kind::kDeadline:
      set_deadline(request.deadline_ms);
      break;
    case Request::Kind::kTerminate:
      if (wanted_) retire();
      begin_grace();
      break;
    case Request::Kind::kKill:
      if (wanted_) retire();
      begin_killing();
      break;
    case Request::Kind::kMalformed:
      retire();
      break;
  }
}

void Keeper::start(const Request& request) {
  try {
    if (retiring_) throw StartFailure{kOwnErrorExitCode, "it was stopped before it started"};
    // oma may have been frozen between admitting the command and asking for it.
    if (uptime_ms() >= request.deadline_ms) throw StartFailure{kTimeoutExitCode, "the deadline has passed"};
    tree_ = platform_.start(request.command);
  } catch (const StartFailure& failure) {
    std::string message = failure.message;
    std::replace(message.begin(), message.end(), '\n', ' ');
    report("failed " + std::to_string(failure.exit_code) + ' ' + message);
    return;
  }
  phase_ = Phase::kRunning;
  grace_ms_ = request.grace_ms;
  set_deadline(request.deadline_ms);
  const Identity leader = tree_->leader();
  report("started " + std::to_string(leader.pid) + ' ' + std::to_string(leader.start));
}

void Keeper::set_deadline(double deadline_ms) {
  if (wanted_) wanted_->deadline_ms = std::min(wanted_->deadline_ms, deadline_ms);
  if (!tree_ || phase_ != Phase::kRunning) return;
  phase_ends_ms_ = std::min(phase_ends_ms_, deadline_ms + std::min(grace_ms_, kPatienceMs));
}

// Its exit then tells anyone who watches that the tree is empty.
void Keeper::retire() {
  if (!retiring_) report("retiring");
  retiring_ = true;
}

// Does nothing the second time, so each process gets one TERM however many parties ask.
void Keeper::begin_grace() {
  if (!tree_ || phase_ != Phase::kRunning) return;
  report("stopping");
  retire();  // oma may be frozen, and unable to dismiss it
  phase_ = Phase::kGrace;
  phase_ends_ms_ = uptime_ms() + grace_ms_;
  tree_->terminate();
  next_sweep_ms_ = uptime_ms() + kGraceSweepMs;
}

void Keeper::begin_killing() {
  if (!tree_ || phase_ == Phase::kKilling) return;
  phase_ = Phase::kKilling;
  phase_ends_ms_ = kNever;
  sweep_interval_ms_ = kFirstKillSweepMs;
}

void Keeper::observe() {
  if (!tree_) return;
  const Progress progress = tree_->collect();
  if (progress.exit_code) report("exited " + std::to_string(*progress.exit_code));
  if (!progress.empty) {
    if (uptime_ms() < next_sweep_ms_ || !tree_->only_spared_left()) return;
    retire();  // the spared would be taken for part of the next tree
  }
  report("empty " + std::to_string(static_cast<uint64_t>(progress.cpu_ms)) + ' ' + std::to_string(progress.peak_bytes));
  tree_.reset();
  phase_ends_ms_ = next_sweep_ms_ = kNever;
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
    next_sweep_ms_ = phase_ == Phase::kGrace ? uptime_ms() + kGraceSweepMs : kNever;
    if (phase_ == Phase::kGrace) tree_->terminate_new_orphans();
  }
}

}  // namespace oma
