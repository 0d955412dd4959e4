#include "windows/win32.h"

#include <array>
#include <system_error>

namespace oma {
namespace {

// Not std::system_category, which takes the code for an errno in one library and answers in ANSI in another.
class WindowsErrors final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "windows"; }

  [[nodiscard]] std::string message(int code) const override {
    constexpr DWORD kOneLine =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    std::array<wchar_t, 512> buffer{};
    const DWORD length = FormatMessageW(kOneLine, nullptr, static_cast<DWORD>(code), 0, buffer.data(),
                                        static_cast<DWORD>(buffer.size()), nullptr);
    std::string text = to_utf8({buffer.data(), length});
    text.erase(text.find_last_not_of(". \r\n") + 1);
    return text + " (error " + std::to_string(code) + ')';
  }
};

template <typename Text>
int length_of(const Text& text) {
  return static_cast<int>(text.size());
}

}  // namespace

void throw_last_error(std::string_view what, DWORD error) {
  static const WindowsErrors category;
  throw std::system_error(static_cast<int>(error), category, std::string(what));
}

Handle create_event() {
  Handle event(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  if (!event) throw_last_error("CreateEvent");
  return event;
}

std::wstring to_utf16(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const int length = MultiByteToWideChar(CP_UTF8, 0, text.data(), length_of(text), wide.data(), length_of(wide));
  wide.resize(static_cast<size_t>(length));
  return wide;
}

std::string to_utf8(std::wstring_view text) {
  constexpr size_t kMaxBytesPerUnit = 3;
  std::string bytes(text.size() * kMaxBytesPerUnit, '\0');
  const int length =
      WideCharToMultiByte(CP_UTF8, 0, text.data(), length_of(text), bytes.data(), length_of(bytes), nullptr, nullptr);
  bytes.resize(static_cast<size_t>(length));
  return bytes;
}

int compare_ignoring_case(std::wstring_view left, std::wstring_view right) {
  return CompareStringOrdinal(left.data(), length_of(left), right.data(), length_of(right), TRUE) - CSTR_EQUAL;
}

std::wstring system_folder() {
  std::array<wchar_t, MAX_PATH> path{};
  GetSystemDirectoryW(path.data(), MAX_PATH);
  return path.data();
}

}  // namespace oma
