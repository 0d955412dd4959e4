#include "keeper/protocol.h"

#include <cstdlib>

namespace oma {
namespace {

constexpr size_t kHeaderBytes = 4;
constexpr size_t kMaxRequestBytes = size_t{64} << 20U;

// Takes fields off a request, and remembers whether one was missing or unreadable.
class Fields {
 public:
  explicit Fields(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool well_formed() const { return !failed_ && rest_.empty(); }

  std::string text() {
    const size_t end = rest_.find('\0');
    if (end == std::string_view::npos) {
      failed_ = true;
      return {};
    }
    std::string field(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return field;
  }

  double number() {
    const std::string field = text();
    char* end = nullptr;
    const double value = std::strtod(field.c_str(), &end);
    if (field.empty() || *end != '\0' || !(value >= 0)) failed_ = true;
    return value;
  }

  std::vector<std::string> counted_list() {
    const double count = number();
    std::vector<std::string> list;
    while (!failed_ && static_cast<double>(list.size()) < count) list.push_back(text());
    return list;
  }

  std::vector<std::string> remainder() {
    std::vector<std::string> list;
    while (!failed_ && !rest_.empty()) list.push_back(text());
    return list;
  }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

Request parse(Fields fields) {
  Request request;
  const std::string verb = fields.text();
  if (verb == "start") {
    // Braces are evaluated from left to right.
    request = {Request::Kind::kStart,
               fields.number(),
               fields.number(),
               {fields.text(), fields.text(), fields.text(), fields.text(), fields.text(), fields.text(),
                fields.counted_list(), fields.counted_list(), fields.remainder()}};
    if (request.command.arguments.empty()) return {};
  } else if (verb == "deadline") {
    request.kind = Request::Kind::kDeadline;
    request.deadline_ms = fields.number();
  } else if (verb == "terminate") {
    request.kind = Request::Kind::kTerminate;
  } else if (verb == "kill") {
    request.kind = Request::Kind::kKill;
  }
  return fields.well_formed() ? request : Request{};
}

}  // namespace

std::optional<Request> RequestReader::next() {
  if (buffer_.size() < kHeaderBytes) return std::nullopt;
  size_t length = 0;
  for (size_t index = 0; index < kHeaderBytes; index++) {
    length |= size_t{static_cast<unsigned char>(buffer_[index])} << (8 * index);
  }
  if (length > kMaxRequestBytes) {
    buffer_.clear();
    return Request{};
  }
  if (buffer_.size() < kHeaderBytes + length) return std::nullopt;
  Request request = parse(Fields(std::string_view(buffer_).substr(kHeaderBytes, length)));
  buffer_.erase(0, kHeaderBytes + length);
  return request;
}

}  // namespace oma
