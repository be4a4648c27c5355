#include "core/run/printing.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "core/plan/streams.hpp"

namespace rql::run {
namespace {

using present::RecordFormat;

constexpr std::int64_t sample_records = 256;
/// What a table makes room for if it is not known how long the run is.
constexpr std::int64_t likely_last_index = 99'999;

/// Whether a's record comes before b's in a record-by-record run.
bool precedes(const Target& a, std::int64_t in_a, const Target& b, std::int64_t in_b) {
  const auto scaled = [](const Target& of, std::int64_t index, const Target& other) {
    return (Fraction::Term{index} + 1 + of.tail) * of.interval.numerator() * other.interval.denominator();
  };
  return std::pair(scaled(a, in_a, b), a.stream) < std::pair(scaled(b, in_b, a), b.stream);
}

/// A file without a name, in TMPDIR, of which std::tmpfile takes no notice.
std::FILE* temporary_file() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string directory = chosen != nullptr && *chosen != '\0' ? chosen : P_tmpdir;
  std::string path = directory + "/rql-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  std::FILE* const file = descriptor >= 0 ? ::fdopen(descriptor, "w+") : nullptr;
  if (file == nullptr) throw io_error("create a temporary file in", directory);
  ::unlink(path.c_str());
  return file;
}

} // namespace

PrintSink::PrintSink(const plan::Plan& plan, const std::vector<std::string>& streams, const present::RecordStyle& style,
                     bool is_live, TextDestination& destination)
    : style_(style), destination_(destination), mixed_(style.format == RecordFormat::jsonl || is_live) {
  for (const std::string& name : streams)
    if (const plan::NodeId node = stream_named(plan, name, "print"); std::ranges::count(nodes_, node) == 0)
      nodes_.push_back(node);
}

void PrintSink::shape(const plan::Plan& plan, const pipeline::Deployment& deployment, const Shaping& shaping,
                      const Report& report) {
  shows_time_ = shaping.time;
  if (!shaping.where) return;
  for (const plan::NodeId node : nodes_)
    conditions_.push_back(std::make_unique<Condition>(deployment, *shaping.where, facts_of(plan, node), report));
}

std::vector<Subscription> PrintSink::subscriptions() const {
  std::vector<Subscription> all;
  all.reserve(nodes_.size());
  for (const plan::NodeId node : nodes_) all.push_back({node});
  return all;
}

void PrintSink::open(const Computation& computation) {
  extent_ = &computation.extent;
  std::size_t longest = 0;
  for (const Target* target : computation.targets_of(*this)) {
    const auto time = shows_time_ ? std::optional(present::TimeColumn{target->interval}) : std::nullopt;
    streams_.push_back(
        {target, {std::string(target->name), plan::schema(computation.plan, target->node), style_, time}});
    longest = std::max(longest, target->name.size());
  }
  mixed_ &= streams_.size() > 1;
  for (Stream& stream : streams_) {
    if (mixed_ && style_.format != RecordFormat::jsonl) stream.label = stream.target->name;
    if (mixed_ && style_.format == RecordFormat::table) stream.label.resize(longest + 2, ' ');
    if (mixed_ && style_.format == RecordFormat::csv) stream.label += ',';
    if (!mixed_ && &stream != streams_.data()) waiting_.emplace_back(temporary_file(), std::fclose);
  }
}

void PrintSink::start(const Results* results) {
  if (started_) return;
  started_ = true;
  Text headers(waiting_.size() + 1);
  for (std::size_t each = 0; each < streams_.size(); ++each) {
    auto& [target, printer, label] = streams_[each];
    value::Records sample;
    if (results != nullptr) sample = results->own_records(*target);
    sample.count = std::min<std::size_t>(sample.count, sample_records);
    printer.fit(sample, target->index_offset +
                            (extent_->stop() ? std::max<std::int64_t>(0, target->emitted_by(*extent_->stop()) - 1)
                                             : likely_last_index));
    std::string& header = headers[mixed_ ? 0 : each];
    if (!mixed_ && each > 0) header += '\n';
    if (!waiting_.empty() && style_.format == RecordFormat::table) header.append(target->name).append(":\n");
    header += label + printer.header();
  }
  print(headers);
}

void PrintSink::prepare(const Results& results, std::any& draft) {
  if (is_active()) start(&results);
  Text& text = draft.has_value() ? std::any_cast<Text&>(draft) : draft.emplace<Text>();
  text.resize(waiting_.size() + 1);
  for (std::string& lines : text) lines.clear();
  if (!is_active()) return;
  if (mixed_) return format_in_time_order(results, text[0]);
  for (std::size_t each = 0; each < streams_.size(); ++each)
    for (const value::Records& records : shown(each, results)) streams_[each].printer.append(text[each], records);
}

std::vector<value::Records> PrintSink::shown(std::size_t stream, const Results& results) const {
  const value::Records records = results.shown_records(*streams_[stream].target);
  if (records.count == 0) return {};
  return conditions_.empty() ? std::vector{records} : conditions_[stream]->select(records);
}

void PrintSink::format_in_time_order(const Results& results, std::string& text) const {
  using Pending = std::pair<const Stream*, engine::Range>;
  const auto later = [](const Pending& a, const Pending& b) {
    return precedes(*b.first->target, b.second.first, *a.first->target, a.second.first);
  };
  std::vector<Pending> heap;
  for (std::size_t each = 0; each < streams_.size(); ++each)
    for (const value::Records& records : shown(each, results)) {
      const std::int64_t first = records.first - streams_[each].target->index_offset;
      heap.emplace_back(&streams_[each], engine::Range{first, first + static_cast<std::int64_t>(records.count)});
    }
  std::ranges::make_heap(heap, later);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, later);
    auto& [stream, range] = heap.back();
    value::Records record = results.records(*stream->target, {range.first, range.first + 1});
    record.first += stream->target->index_offset;
    text += stream->label;
    stream->printer.append(text, record);
    if (++range.first == range.end)
      heap.pop_back();
    else
      std::ranges::push_heap(heap, later);
  }
}

void PrintSink::take(const Results& /*results*/, std::any& draft) { print(std::any_cast<Text&>(draft)); }

void PrintSink::print(const Text& text) {
  if (!is_active()) return;
  destination_.write(text[0]);
  for (std::size_t each = 1; each < text.size(); ++each)
    if (std::fwrite(text[each].data(), 1, text[each].size(), waiting_[each - 1].get()) != text[each].size())
      throw io_error("write the temporary file for", streams_[each].target->name);
}

void PrintSink::commit(Summary& summary) {
  start(nullptr);
  std::array<char, 1 << 16> buffer;
  for (std::size_t each = 0; each < waiting_.size(); ++each) {
    std::FILE* file = waiting_[each].get();
    if (std::fseek(file, 0, SEEK_SET) != 0)
      throw io_error("write the temporary file for", streams_[each + 1].target->name);
    while (is_active() && std::feof(file) == 0) {
      destination_.write({buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file)});
      if (std::ferror(file) != 0) throw io_error("read the temporary file for", streams_[each + 1].target->name);
    }
  }
  summary.unprinted = destination_.finish();
}

} // namespace rql::run
