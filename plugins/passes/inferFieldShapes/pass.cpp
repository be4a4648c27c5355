// Gives every computed field and window group the shape that evaluating it produces, by running its program on a stack
// of types. No other pass decides a public shape, and this one precedes simplification, so no switch can change a
// record's layout. Sources are a contract with their files and are left alone.
#include <algorithm>

#include <rql/limits.hpp>
#include <rql/order.hpp>
#include <rql/pass.hpp>

#include "likely_mistakes.hpp"
#include "literals.hpp"

namespace {

using namespace rql;

/// Types one stream. Each step gives false after an error.
class Inference {
public:
  explicit Inference(Stream stream) : stream_(stream) {}

  bool run() const { return check_input() && type_window_groups() && type_fields(); }

private:
  Shape shape_of(Expr expression) const {
    return expression.shape(
        [this](Expr at, const std::string& why) { error(at, "Stream '{}': {}", stream_.name(), why); });
  }

  /// Some operators make slots of their own, which must be sound whether or not a field reads them.
  bool check_input() const {
    const From from = stream_.from();
    if (!from.is(Kind::reduce) && !from.is(Kind::slide) && !from.is(Kind::operator_call)) return true;
    const Typing slot = from.slot_shape(0);
    if (!slot) error(from, "Stream '{}': {}", stream_.name(), slot.refusal);
    return slot && fits_record(from, from.width() * slot.shape.bytes());
  }

  bool type_window_groups() const {
    bool typed = true;
    for (const WindowGroup group : stream_.window_groups()) {
      const Type type = shape_of(group.argument()).type;
      const std::vector<Expr> slots = group.walk<Expr>(Kind::input_slot);
      if (type == Type::string ||
          std::ranges::any_of(slots, [](Expr slot) { return slot.shape().type == Type::string; })) {
        error(group, "Stream '{}' aggregates a STRING, but window aggregates are arithmetic", stream_.name());
        typed = false;
      }
      typed &= type != Type::none;
      group.set(Key::type, type);
    }
    return typed;
  }

  /// Like fields have one shape, and so must the slots that each of their reads advances over.
  static bool reads_unlike_slots(Field field) {
    const auto has_no_shape = [](Expr node) {
      return (node.is(Kind::input_slot) || node.is(Kind::stream_slot)) && node.slot_count() > 1 &&
             !node.result_shape({});
    };
    return field.is_like_fields() && std::ranges::any_of(field.walk<Expr>(), has_no_shape);
  }

  bool type_fields() const {
    if (std::ranges::any_of(stream_.fields(), reads_unlike_slots)) stream_.spell_out();
    bool typed = true;
    std::int64_t bytes = 0;
    for (const Field field : stream_.fields()) {
      Shape shape = shape_of(field.expression());
      if (shape.type == Type::string && shape.length == 0) shape.length = default_string_length;
      if (shape.type == Type::none) report_strays(field);
      field.set_shape(shape);
      typed &= shape.type != Type::none;
      bytes += std::min(shape.bytes(), limits::record_bytes + 1) * field.count();
    }
    return typed && fits_record(stream_, bytes);
  }

  /// A stream outside FROM may have no types yet, so a reference to it cannot wait for the pass that refuses the
  /// others.
  void report_strays(Field field) const {
    for (const Expr reference : field.walk<Expr>(Kind::stream_slot)) {
      if (reference.has(Key::offset) || reference.has(Key::interleaved)) continue;
      const auto name = reference.get<std::string_view>(Key::stream);
      error(reference, "Stream '{}' refers to '{}', which is not in its FROM clause", stream_.name(), name)
          .help("add it to the FROM clause, as in FROM ... + {}", name);
    }
  }

  bool fits_record(Node at, std::int64_t bytes) const {
    if (bytes > limits::record_bytes)
      error(at, "Stream '{}' has a record larger than the limit of {} MiB", stream_.name(), limits::record_bytes >> 20);
    return bytes <= limits::record_bytes;
  }

  Stream stream_;
};

void infer_shapes(Plan plan) {
  // What reads a stream that has no type would only repeat its error.
  std::vector<bool> failed(plan.root().operand_count());
  bool all_typed = true;
  const auto has_failed = [&](From read) -> bool { return failed[read.stream().position()]; };
  for (const Stream stream : producers_first(plan)) {
    if (stream.is(Kind::source)) continue;
    if ((all_typed || std::ranges::none_of(stream.from().reads(), has_failed)) && Inference(stream).run()) continue;
    failed[stream.position()] = true;
    all_typed = false;
  }
  if (!all_typed) return;
  widen_decimals(plan);
  warn_of_likely_mistakes(plan);
}

} // namespace

RQL_PASS(.name = "inferFieldShapes", .summary = "Infers the type and length of every field.",
         .needs = {property::calls_checked, property::references_resolved, property::windows_grouped},
         .establishes = {property::shapes}, .run = infer_shapes, .level = 3, .takes_like_fields = true)
