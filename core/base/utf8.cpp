#include "core/base/utf8.hpp"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace rql {

bool is_utf8(std::string_view text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  for (unsigned code = 0; stream.Tell() < text.size();)
    if (!rapidjson::UTF8<>::Decode(stream, &code)) return false;
  return true;
}

} // namespace rql
