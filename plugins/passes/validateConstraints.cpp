// Checks that the operands of every FROM operator suit it. Some of this was settled earlier, but other passes may have
// rewritten the plan since. Changes nothing.
#include <algorithm>
#include <unordered_map>

#include <rql/pass.hpp>

namespace {

using namespace rql;

/// Looks at each stream's fields once, however many interleaves read it.
class TextFinder {
public:
  bool holds_text(Stream stream) {
    const auto [entry, is_new] = known_.try_emplace(stream, false);
    if (is_new)
      entry->second =
          std::ranges::any_of(stream.fields(), [](Field field) { return field.shape().type == Type::string; });
    return entry->second;
  }

private:
  std::unordered_map<Stream, bool> known_;
};

void check_interleave(Stream stream, Stream a, Stream b, TextFinder& finder) {
  const auto refuse = [&](const std::string& why) {
    return error(stream.from(), "HASH operation constraint failed on '{}': {}", stream.name(), why);
  };
  if (a.width() != b.width()) {
    refuse(format("'{}' has {} slots and '{}' has {}", a.name(), a.width(), b.name(), b.width()))
        .help("# takes records from each stream in turn, so both must be equally wide; + puts them side by side");
    return;
  }
  if (!finder.holds_text(a) && !finder.holds_text(b)) return;
  for (std::int64_t slot = 0, width = a.width(); slot < width; ++slot) {
    const Type left = a.slot_shape(slot).shape.type;
    const Type right = b.slot_shape(slot).shape.type;
    if ((left == Type::string) == (right == Type::string)) continue;
    refuse(format("slot {} is {} in '{}' and {} in '{}'", slot, left, a.name(), right, b.name()))
        .help("a STRING can be interleaved only with another STRING");
    return;
  }
}

void check_operator(Stream stream, TextFinder& finder) {
  const From from = stream.from();
  if (from.is(Kind::interleave)) check_interleave(stream, from.input(0), from.input(1), finder);
  if (from.is(Kind::decimate) && stream.interval() < from.input().interval())
    error(from, "SUBTRACT interval constraint failed on '{}': {} is shorter than the interval of '{}', {}",
          stream.name(), stream.interval(), from.input().name(), from.input().interval())
        .help("- drops records to slow a stream down; it cannot speed one up");
  if (from.is(Kind::slide) && (from.get<std::int64_t>(Key::step) <= 0 || from.width() == 0))
    error(from, "Stream '{}' has a window whose step and length must be greater than zero", stream.name());
}

void validate(Plan plan) {
  TextFinder finder;
  for (const Stream stream : plan.streams())
    if (!stream.is(Kind::source)) check_operator(stream, finder);
  for (const WindowGroup group : plan.root().walk<WindowGroup>(Kind::window_group))
    if (group.rows() <= 0)
      error(group, "Stream '{}' has a window aggregate whose size must be greater than zero",
            Stream::holding(group).name());
}

} // namespace

RQL_PASS(.name = "validateConstraints", .summary = "Checks that each FROM operator suits its operands.",
         .needs = {property::intervals, property::shapes}, .establishes = {property::constraints_checked},
         .run = validate, .level = 3, .takes_like_fields = true)
