// libFuzzer's entry point. The same bytes must give the same requests, however they arrive.
#include <cstdlib>
#include <tuple>

#include "keeper/protocol.h"

namespace {

auto fields_of(const oma::Request& request) {
  const oma::Command& command = request.command;
  std::vector<std::pair<oma::Route, std::string>> streams;
  for (const oma::Stream& stream : command.stdio) streams.emplace_back(stream.route, stream.path);
  return std::make_tuple(request.kind, request.deadline_ms, request.grace_ms, request.signal.number,
                         request.signal.leader_only, request.stream, command.cwd, command.program, command.marker,
                         command.endings_path, streams, command.max_log_bytes, command.max_open_files,
                         command.ignored_signals, command.spare, command.arguments, command.environment);
}

// Up to the first malformed request, after which a keeper starts nothing.
auto read_in_pieces(std::string_view bytes, size_t piece_size) {
  oma::RequestReader reader;
  std::vector<decltype(fields_of({}))> requests;
  for (size_t offset = 0; offset < bytes.size(); offset += piece_size) {
    reader.feed(bytes.substr(offset, piece_size));
    while (const auto request = reader.next()) {
      if (request->kind == oma::Request::Kind::kMalformed) return requests;
      const bool lacks_command = request->kind == oma::Request::Kind::kStart && request->command.arguments.empty();
      if (lacks_command || !(request->deadline_ms >= 0) || !(request->grace_ms >= 0)) std::abort();
      requests.push_back(fields_of(*request));
    }
  }
  return requests;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (read_in_pieces(bytes, size) != read_in_pieces(bytes, 1 + size % 7)) std::abort();
  return 0;
}
