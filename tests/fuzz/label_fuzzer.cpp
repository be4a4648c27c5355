// Any text is refused as a label and as a clock time, or gives one that reads back the same from its written form.
#include <cstdlib>

#include "core/storage/label.hpp"

namespace {

using namespace rql;

void try_as_time(std::string_view text) {
  const std::optional<Time> time = parse_time(text);
  if (!time) return;
  const std::optional<Time> again = parse_time(time_text(*time));
  if (!again || again->kind != time->kind || again->nanoseconds() != time->nanoseconds()) std::abort();
  if (time->is_dated() && midnight_before(*time).seconds > time->seconds) std::abort();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rql::storage;
  const std::string text(data, data + size);
  try_as_time(text);
  Label read;
  try {
    read = parse_label({"fuzz.rql.json", text});
  } catch (const Error&) {
    return 0;
  }
  const Label again = parse_label({"again.rql.json", text_of(read)});
  if (again.descriptor.fields != read.descriptor.fields || again.data != read.data || again.axis != read.axis ||
      again.is_sparse != read.is_sparse || again.stretches.size() != read.stretches.size() ||
      clock_of(again) != clock_of(read))
    std::abort();
  return 0;
}
