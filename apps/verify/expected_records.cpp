#include "apps/verify/expected_records.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "apps/verify/comparison.hpp"
#include "core/plan/streams.hpp"
#include "core/run/run.hpp"
#include "core/value/scalar.hpp"

namespace rql::check {
namespace {

/// A quoted one keeps its quotes, as single ones.
std::vector<std::string> split_values(std::string_view text) {
  constexpr std::string_view separators = " \t\n,";
  std::vector<std::string> values;
  for (std::size_t at = text.find_first_not_of(separators); at < text.size();
       at = text.find_first_not_of(separators, at)) {
    const bool is_quoted = text[at] == '\'' || text[at] == '"';
    const std::size_t end =
        std::min(is_quoted ? text.find(text[at], at + 1) : text.find_first_of(separators, at), text.size());
    values.push_back(is_quoted ? fmt::format("'{}'", text.substr(at + 1, end - at - 1))
                               : std::string(text.substr(at, end - at)));
    at = end + (is_quoted ? 1 : 0);
  }
  return values;
}

template <class Real>
bool spells(std::string_view text, Real number) {
  Real read = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), read);
  return failure == std::errc() && end == text.end() && read == number;
}

/// A number may be spelt in any way, or cut short with "...", and a word may go without its quotes.
bool matches(const std::string& expected, Shape shape, const std::byte* bytes, bool valid) {
  const std::string given = shown(shape, bytes, valid);
  if (!valid) return expected == "NULL" || expected == "null";
  if (given == expected) return true;
  if (shape.type == Type::string) return expected != "NULL" && given == "'" + expected + "'";
  const value::Scalar held = value::load(bytes, shape);
  const double number = std::get<double>(value::convert(held, {Type::float64}));
  if (const std::size_t digits = expected.rfind("..."); digits != std::string::npos && digits + 3 == expected.size())
    return expected.find('.') < digits && fmt::format("{:.30f}", number).starts_with(expected.substr(0, digits));
  return shape.type == Type::float32 ? spells(expected, std::get<float>(held)) : spells(expected, number);
}

class RecordCheck final : public run::Sink {
public:
  RecordCheck(const plan::Plan& plan, plan::NodeId stream, std::vector<std::string> expected)
      : stream_(stream), schema_(plan::schema(plan, stream)), expected_(std::move(expected)) {}

  std::vector<run::Subscription> subscriptions() const override { return {{stream_}}; }
  void open(const run::Computation& computation) override { target_ = &computation.targets.front(); }

  void take(const run::Results& results, std::any& /*draft*/) override {
    const value::Records records = results.own_records(*target_);
    const std::byte* bytes = records.bytes;
    for (std::size_t record = 0, slot = 0; record < records.count; ++record)
      for (const value::Field& field : schema_)
        for (std::int64_t element = 0; element < field.count;
             ++element, ++slot, ++seen_, bytes += field.shape.bytes()) {
          const bool valid = records.valid == nullptr || records.valid[slot] != 0;
          const std::string given = shown(field.shape, bytes, valid);
          if (listed_.size() < most_listed) listed_ += (&field == &schema_.front() && element == 0 ? " " : ",") + given;
          if (fault_.empty() && seen_ < expected_.size() && !matches(expected_[seen_], field.shape, bytes, valid))
            fault_ = fmt::format("record {}, field '{}' is {}, not {}", records.index(record), field.name, given,
                                 expected_[seen_]);
        }
  }

  std::optional<Diagnostic> mismatch() const {
    if (fault_.empty() && seen_ == expected_.size()) return std::nullopt;
    return Diagnostic{
        .message = !fault_.empty() ? fault_ : fmt::format("the stream has {} values, not {}", seen_, expected_.size()),
        .help = {"its records are:" + listed_ + (listed_.size() < most_listed ? "" : " ...")}};
  }

private:
  static constexpr std::size_t most_listed = 1000;

  plan::NodeId stream_;
  value::Schema schema_;
  std::vector<std::string> expected_;
  const run::Target* target_ = nullptr;
  std::size_t seen_ = 0;
  std::string listed_;
  std::string fault_;
};

} // namespace

std::string as_source_text(std::string_view values) {
  std::string text;
  for (std::string& value : split_values(values)) {
    if (value.starts_with('\'')) value.front() = value.back() = '"';
    text += value + ' ';
  }
  return text;
}

std::optional<Diagnostic> compare_with_records(const plan::Plan& plan, const pipeline::Deployment& deployment,
                                               const std::string& stream, std::string_view values) {
  RecordCheck check(plan, run::stream_named(plan, stream, "check"), split_values(values));
  run::Options options;
  options.sinks = {&check};
  run::run(plan, deployment, options, [](const Diagnostic&) {});
  return check.mismatch();
}

} // namespace rql::check
