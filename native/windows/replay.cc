#include "windows/replay.h"

#include <array>

#include "windows/spawn.h"

namespace oma {
namespace {

constexpr DWORD kPieceBytes = 4096;
constexpr DWORD kPollMs = 10;

}  // namespace

Replay::Replay(const std::string& path, uint64_t max_bytes)
    : saved_(path, max_bytes), input_(inheritable_copy(GetStdHandle(STD_INPUT_HANDLE))) {
  const DWORD type = GetFileType(input_.get());
  if (LARGE_INTEGER position{}; type == FILE_TYPE_DISK) {
    SetFilePointerEx(input_.get(), {}, &position, FILE_CURRENT);
    position.QuadPart = saved_.first_position(position.QuadPart);
    SetFilePointerEx(input_.get(), position, nullptr, FILE_BEGIN);
  }
  if (type != FILE_TYPE_PIPE) return;
  HANDLE reader = nullptr;
  HANDLE writer = nullptr;
  if (CreatePipe(&reader, &writer, nullptr, kPieceBytes) == FALSE) throw_last_error("CreatePipe");
  reader_.reset(reader);
  writer_.reset(writer);
  is_feeding_ = true;
  feeder_ = std::thread(&Replay::feed, this);
}

// The cancel is repeated, because it reaches only a write that has begun.
Replay::~Replay() {
  must_stop_ = true;
  for (; is_feeding_; Sleep(1)) {
    const std::lock_guard lock(closing_writer_);
    if (writer_) CancelIoEx(writer_.get(), nullptr);
  }
  if (feeder_.joinable()) feeder_.join();
}

void Replay::feed() {
  try {
    bool goes_on = saved_.replay(kPieceBytes, [this](std::string_view bytes) { return give(bytes); });
    while (goes_on && !must_stop_) goes_on = copy_next();
    const std::lock_guard lock(closing_writer_);
    writer_.reset();
  } catch (const std::system_error&) {
    must_stop_ = true;  // The pipe stays open: a command that saw it end would take part of its input for all of it.
  }
  is_feeding_ = false;
}

bool Replay::give(std::string_view bytes) {
  DWORD count = 0;
  return !must_stop_ &&
         WriteFile(writer_.get(), bytes.data(), static_cast<DWORD>(bytes.size()), &count, nullptr) != FALSE;
}

// It polls, because a pending read of an inherited pipe would block whoever else uses that pipe.
bool Replay::copy_next() {
  DWORD count = 0;
  if (PeekNamedPipe(input_.get(), nullptr, 0, nullptr, &count, nullptr) == FALSE) return false;
  if (count == 0) {
    Sleep(kPollMs);
    return true;
  }
  std::array<char, kPieceBytes> piece{};
  if (ReadFile(input_.get(), piece.data(), kPieceBytes, &count, nullptr) == FALSE) return false;
  saved_.add({piece.data(), count});
  return give({piece.data(), count});
}

}  // namespace oma
