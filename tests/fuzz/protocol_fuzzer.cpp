// Any bytes are refused as messages, or give the same ones however they are cut up, and those read back the same.
#include <cstdlib>

#include <rql/axis.hpp>

#include "apps/retractordb/xqry/listings.hpp"
#include "apps/server/ipc/message.hpp"
#include "apps/server/statements.hpp"

namespace {

using namespace rql;

constexpr std::size_t most_bytes = 4096;

std::vector<ipc::Message> messages_in(std::string_view bytes, std::size_t piece) {
  std::vector<ipc::Message> messages;
  std::string received;
  try {
    for (std::size_t at = 0; at < bytes.size(); at += piece) {
      std::string_view rest = received.append(bytes.substr(at, piece));
      while (auto message = ipc::take_message(rest, most_bytes)) messages.push_back(std::move(*message));
      received.erase(0, received.size() - rest.size());
    }
  } catch (const ipc::Failure&) {
    messages.push_back({"refused"});
  }
  return messages;
}

/// Does what a server does with a statement before it compiles it, and what a client does with a subscription.
void interpret(const std::vector<ipc::Message>& messages) {
  std::optional<ipc::StreamInfo> stream;
  for (const ipc::Message& message : messages) {
    if (message.word == "add") server::examine_ad_hoc(message.part(0));
    if (message.word == "error") throw ipc::Failure(message);
    if (message.word == "stream") xqry::schema_event(stream.emplace(ipc::stream_in(message)));
    if (message.word == "stream") axis_in_text(stream->axis);
    if (message.word == "records" && stream) ipc::records_in(message, stream->schema);
    if (message.word == "records") ipc::time_in(message);
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::vector<ipc::Message> messages = messages_in(bytes, size);
  if (messages != messages_in(bytes, 1)) std::abort();
  for (const ipc::Message& message : messages)
    if (messages_in(ipc::encoded(message), 7) != std::vector{message}) std::abort();
  try {
    interpret(messages);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
