#include "core/plan/json_outline.hpp"

#include <limits>

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "core/base/diagnostic.hpp"
#include "core/base/remedy.hpp"
#include "core/base/utf8.hpp"

namespace rql::plan {
namespace {

constexpr int most_depth = 32;
constexpr std::size_t most_members = 256;
constexpr std::int64_t most_values_in_part = 1 << 16;

/// Stops the parser, by returning false, before it recurses deeply.
class Outliner : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Outliner> {
public:
  Outliner(std::string_view text, const rapidjson::MemoryStream& stream, std::string_view long_list,
           std::string_view ignored)
      : text_(text), stream_(stream), long_list_(long_list), ignored_(ignored) {}

  bool Default() { return admit('0'); }
  bool StartObject() { return admit('{') && enter(); }
  bool StartArray() { return admit('[') && enter(); }
  bool EndObject(rapidjson::SizeType /*members*/) { return --depth_ >= 0; }
  bool EndArray(rapidjson::SizeType /*items*/) { return --depth_ >= 0; }

  bool Key(const char* name, rapidjson::SizeType size, bool /*copy*/) {
    if (depth_ != 1) return true;
    member_.assign(name, size);
    values_ = 0;
    const auto start = static_cast<std::uint32_t>(text_.find_first_not_of(": \t\r\n", stream_.Tell()));
    if (outline.members.size() == most_members) return refuse("The object has too many members");
    return outline.members.emplace(member_, start).second ||
           refuse(fmt::format("'{}' is given twice", abridged(member_)));
  }

  JsonOutline outline;
  std::string complaint;

private:
  bool admit(char opening) {
    if (depth_ == 0) return opening == '{' || refuse("The document must be an object");
    if (member_ == long_list_ && depth_ <= 2) {
      if (opening != (depth_ == 1 ? '[' : '{')) return refuse(fmt::format("'{}' must be an array of objects", member_));
      if (depth_ == 2) outline.items.push_back(static_cast<std::uint32_t>(stream_.Tell() - 1));
      values_ = 0;
    }
    return ++values_ <= most_values_in_part || member_ == ignored_ || refuse("This part has too many values");
  }

  bool enter() { return ++depth_ <= most_depth || refuse(fmt::format("Nesting is deeper than {} levels", most_depth)); }

  bool refuse(std::string why) {
    complaint = std::move(why);
    return false;
  }

  std::string_view text_;
  const rapidjson::MemoryStream& stream_;
  std::string_view long_list_;
  std::string_view ignored_;
  std::string member_;
  int depth_ = 0;
  std::int64_t values_ = 0;
};

} // namespace

JsonOutline outline_json(const SourceText& document, std::string_view long_list, std::string_view ignored) {
  const std::string& text = document.text;
  if (text.size() > std::numeric_limits<std::uint32_t>::max())
    throw Error(Fault::syntax, "the file is larger than the limit of 4 GiB", {document.name});
  rapidjson::MemoryStream stream(text.data(), text.size());
  while (text.starts_with(byte_order_mark) && stream.Tell() < byte_order_mark.size()) stream.Take();
  Outliner outliner(text, stream, long_list, ignored);
  // Numbers stay digits, for the reason given at JsonDocument.
  constexpr unsigned flags = rapidjson::kParseValidateEncodingFlag | rapidjson::kParseNumbersAsStringsFlag;
  rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, outliner);
  // The parser takes a zero byte for the end of the text.
  if (result && stream.Tell() != text.size()) result.Set(rapidjson::kParseErrorDocumentRootNotSingular, stream.Tell());
  if (result) return std::move(outliner.outline);
  throw Error(Fault::syntax,
              fmt::format("this is not the JSON of a plan: {}",
                          outliner.complaint.empty() ? rapidjson::GetParseError_En(result.Code()) : outliner.complaint),
              document.place({static_cast<std::uint32_t>(result.Offset()), 1}), {},
              {{Request::save_plan, "{} writes a plan that can be resumed"}});
}

} // namespace rql::plan
