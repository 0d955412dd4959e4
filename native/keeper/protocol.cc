#include "keeper/protocol.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

namespace oma {
namespace {

constexpr size_t kHeaderBytes = 4;
constexpr size_t kMaxRequestBytes = size_t{64} << 20U;
constexpr double kLargestSize = 0x1p53;
constexpr double kLargestSignal = 127;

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

  uint64_t whole_number(double largest) {
    const double value = number();
    if (value > largest) failed_ = true;
    return failed_ ? 0 : static_cast<uint64_t>(value);
  }

  // Returns the field's place among `words`, which are given in the order of an enum.
  size_t one_of(std::initializer_list<std::string_view> words) {
    const auto* found = std::find(words.begin(), words.end(), text());
    if (found == words.end()) failed_ = true;
    return failed_ ? 0 : static_cast<size_t>(found - words.begin());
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

Command parse_command(Fields& fields) {
  Command command;
  for (std::string* text : {&command.cwd, &command.program, &command.marker, &command.endings_path}) {
    *text = fields.text();
  }
  for (Stream& stream : command.stdio) {
    stream.route = static_cast<Route>(fields.one_of({"inherit", "file", "log", "followed-log", "replay"}));
    stream.path = fields.text();
  }
  command.max_log_bytes = fields.whole_number(kLargestSize);
  command.max_open_files = fields.whole_number(kLargestSize);
  for (uint64_t left = fields.whole_number(kLargestSignal); left > 0; left--) {
    command.ignored_signals.push_back(static_cast<int>(fields.whole_number(kLargestSignal)));
  }
  command.spare = fields.counted_list();
  command.arguments = fields.counted_list();
  command.environment = fields.remainder();
  return command;
}

Request parse(Fields fields) {
  using Kind = Request::Kind;
  Request request;
  request.kind =
      static_cast<Kind>(fields.one_of({"start", "deadline", "signal", "stop-with", "terminate", "kill", "drop"}));
  if (request.kind == Kind::kStart || request.kind == Kind::kDeadline) request.deadline_ms = fields.number();
  if (request.kind == Kind::kStart) {
    request.grace_ms = fields.number();
    request.command = parse_command(fields);
    if (request.command.arguments.empty()) return {};
  } else if (request.kind == Kind::kSignal || request.kind == Kind::kStopWith) {
    request.signal.number = static_cast<int>(fields.whole_number(kLargestSignal));
    request.signal.leader_only = fields.one_of({"all", "leader"}) == 1;
  } else if (request.kind == Kind::kDrop) {
    request.stream = static_cast<size_t>(fields.whole_number(2));
  }
  return fields.well_formed() ? request : Request{};
}

}  // namespace

std::string report_line(std::string text) {
  std::replace(text.begin(), text.end(), '\n', ' ');
  return text + '\n';
}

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
