#include "keeper/file.h"

#include "windows/paths.h"
#include "windows/win32.h"

namespace oma {
namespace {

// As the offset of a write, this means "at the end, wherever that is by then".
constexpr uint64_t kEndOfFile = UINT64_MAX;

OVERLAPPED at(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32U);
  return place;
}

Handle open_unless_link(const std::string& path, DWORD access, DWORD disposition) {
  const std::wstring name = extended_path(path);
  constexpr DWORD kFlags = FILE_FLAG_OPEN_REPARSE_POINT | FILE_FLAG_BACKUP_SEMANTICS;  // the latter opens folders too
  Handle file = own(CreateFileW(name.c_str(), access, kShareAll, nullptr, disposition, kFlags, nullptr));
  if (!file) throw_last_error(path);
  // Not every reparse point is a link: OneDrive makes one of each file.
  FILE_ATTRIBUTE_TAG_INFO info{};
  GetFileInformationByHandleEx(file.get(), FileAttributeTagInfo, &info, sizeof info);
  const bool is_reparse_point = (info.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0;
  if (is_reparse_point && IsReparseTagNameSurrogate(info.ReparseTag) != 0) {
    throw_last_error(path, ERROR_CANT_ACCESS_FILE);
  }
  return file;
}

class WindowsFile final : public File {
 public:
  explicit WindowsFile(const std::string& path) : path_(path) {
    open_unless_link(path.substr(0, path.find_last_of("\\/")), FILE_READ_ATTRIBUTES, OPEN_EXISTING);
    file_ = open_unless_link(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS);
  }

  [[nodiscard]] uint64_t size() const override { return static_cast<uint64_t>(status().EndOfFile.QuadPart); }
  [[nodiscard]] bool is_deleted() const override { return status().DeletePending != FALSE; }

  [[nodiscard]] std::string read(uint64_t offset, size_t length) const override {
    std::string bytes(length, '\0');
    OVERLAPPED place = at(offset);
    DWORD count = 0;
    const BOOL has_read = ReadFile(file_.get(), bytes.data(), static_cast<DWORD>(length), &count, &place);
    if (has_read == FALSE && GetLastError() != ERROR_HANDLE_EOF) throw_last_error(path_);
    bytes.resize(count);
    return bytes;
  }

  void append(std::string_view bytes) override {
    OVERLAPPED place = at(kEndOfFile);
    DWORD count = 0;
    if (WriteFile(file_.get(), bytes.data(), static_cast<DWORD>(bytes.size()), &count, &place) == FALSE) {
      throw_last_error(path_);
    }
  }

  void truncate(uint64_t size) override {
    FILE_END_OF_FILE_INFO end{};
    end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
    if (SetFileInformationByHandle(file_.get(), FileEndOfFileInfo, &end, sizeof end) == FALSE) throw_last_error(path_);
  }

 private:
  [[nodiscard]] FILE_STANDARD_INFO status() const {
    FILE_STANDARD_INFO info{};
    if (GetFileInformationByHandleEx(file_.get(), FileStandardInfo, &info, sizeof info) == FALSE) {
      throw_last_error(path_);
    }
    return info;
  }

  std::string path_;
  Handle file_;
};

}  // namespace

std::unique_ptr<File> File::open(const std::string& path) { return std::make_unique<WindowsFile>(path); }

}  // namespace oma
