// Text sources. The first byte chooses the declaration. A file and a pipe with the same text must give the same
// records.
#include <array>
#include <cstdlib>

#include <sys/mman.h>
#include <unistd.h>

#include <rql/format.hpp>

#include "core/input/declared_source.hpp"
#include "core/input/live.hpp"

namespace {

using namespace rql;

/// No more than a pipe holds.
constexpr std::size_t most_bytes = 60'000;

const std::array<value::Schema, 4> schemas{{
    {{"a", {Type::integer}}},
    {{"a", {Type::byte}, 3}, {"b", {Type::uint}}},
    {{"a", {Type::float32}}, {"b", {Type::float64}, 2}},
    {{"a", {Type::string, 3}}, {"b", {Type::integer}}},
}};

/// The bytes and NULL marks of at most so many records, or "refused".
std::string read_all(int descriptor, std::int64_t most, const value::Schema& schema, input::AtEnd at_end,
                     input::OnBadValue policy) {
  std::string all;
  try {
    input::DeclaredSource declared({"s", schema, 1, format("/proc/self/fd/{}", descriptor), "", {{"format", "text"}}},
                                   at_end, policy, {}, [](const Diagnostic&) {});
    input::Source* const source = &declared.source();
    const auto cursor = source->cursor();
    for (std::int64_t index = 0; index < most && source->reach(index + 1).count > index; ++index) {
      const value::Records record = cursor->read(index, 1);
      all.append(reinterpret_cast<const char*>(record.bytes), value::record_bytes(schema));
      for (std::size_t slot = 0; slot < value::slot_count(schema); ++slot)
        all += record.valid == nullptr || record.valid[slot] != 0 ? 'v' : 'n';
    }
    if (const input::Live* live = source->live()) live->raise_fault();
    source->check_end();
  } catch (const Error&) {
    return "refused";
  }
  return all;
}

void fill(int descriptor, const std::uint8_t* data, std::size_t size) {
  if (::write(descriptor, data, size) != static_cast<ssize_t>(size)) std::abort();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0 || size > most_bytes) return 0;
  const value::Schema& schema = schemas[data[0] % 4];
  const auto at_end = static_cast<input::AtEnd>(data[0] / 4 % 3);
  const auto policy = static_cast<input::OnBadValue>(data[0] / 12 % 3);
  const auto most = static_cast<std::int64_t>(size);

  const int file = ::memfd_create("source", MFD_CLOEXEC);
  fill(file, data + 1, size - 1);
  const std::string from_file = read_all(file, most, schema, at_end, policy);
  ::close(file);
  // A pipe cannot wrap, and whether it is empty is judged only by a run that reads it once.
  if (at_end == input::AtEnd::wrap || (at_end == input::AtEnd::nulls && from_file == "refused")) return 0;

  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) std::abort();
  fill(ends[1], data + 1, size - 1);
  ::close(ends[1]);
  if (read_all(ends[0], most, schema, at_end, policy) != from_file) std::abort();
  ::close(ends[0]);
  return 0;
}
