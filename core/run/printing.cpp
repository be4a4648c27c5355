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

constexpr std::size_t sample_records = 256;

/// Whether a's record comes before b's in a record-by-record run.
bool precedes(const Target& a, std::int64_t in_a, const Target& b, std::int64_t in_b) {
  const auto scaled = [](const Target& of, std::int64_t index, const Target& other) {
    return (Fraction::Term{index} + 1 + of.tail) * of.interval.numerator() * other.interval.denominator();
  };
  return std::pair(scaled(a, in_a, b), a.stream) < std::pair(scaled(b, in_b, a), b.stream);
}

/// A file without a name.
storage::File temporary_file() {
  std::string path = storage::temporary_directory() + "/rql-XXXXXX";
  storage::File file(::mkostemp(path.data(), O_CLOEXEC), path);
  if (!file) throw io_error("create a temporary file in", storage::temporary_directory());
  ::unlink(path.c_str());
  return file;
}

/// Takes the first record's text. In CSV that goes on over any line breaks within quotes.
std::string_view take_line(std::string_view& text, bool is_csv) {
  std::size_t size = 0;
  bool is_quoted = false;
  do {
    const std::string_view part = text.substr(size, text.find('\n', size) + 1 - size);
    is_quoted ^= is_csv && std::ranges::count(part, '"') % 2 != 0;
    size += part.size();
  } while (is_quoted);
  return std::exchange(text, text.substr(size)).substr(0, size);
}

} // namespace

Shaping PrintStyle::applied_to(Shaping shaping) const {
  shaping.writer_options.clear();
  if (exact && format != "jsonl") shaping.writer_options.push_back({"exact", "true"});
  return shaping;
}

PrintSink::PrintSink(const plan::Plan& plan, const pipeline::Deployment& deployment,
                     const std::vector<std::string>& streams, const PrintStyle& style, const Shaping& shaping,
                     bool is_live, TextDestination& destination, const Report& report)
    : format_(style.format), destination_(destination) {
  const host::Writer writer = bundled_writer(format_);
  std::size_t longest = 0;
  for (const std::string& name : streams) {
    const plan::NodeId node = stream_named(plan, name, "print");
    if (std::ranges::count(subscriptions_, node, &Subscription::stream) > 0) continue;
    subscriptions_.push_back({node});
    outputs_.emplace_back(writer, facts_of(plan, node), style.applied_to(shaping), &deployment, report)
        .print_to([this, each = labels_.size()](std::string_view text) { print(each, text); });
    longest = std::max(longest, labels_.emplace_back(plan::name(plan, node)).size());
  }
  mixed_ = (format_ == "jsonl" || is_live) && outputs_.size() > 1;
  for (std::string& label : labels_) {
    if (!mixed_ || format_ == "jsonl") label.clear();
    if (mixed_ && format_ == "table") label.resize(longest + 2, ' ');
    if (mixed_ && format_ == "csv") label += ',';
  }
}

void PrintSink::open(const Computation& computation) {
  extent_ = &computation.extent;
  targets_ = computation.targets_of(*this);
  while (!mixed_ && waiting_.size() + 1 < targets_.size()) waiting_.push_back(temporary_file());
}

void PrintSink::start(const Results* results) {
  for (std::size_t each = 0; each < outputs_.size() && !outputs_[each].is_open(); ++each) {
    const Target& target = *targets_[each];
    value::Records sample = results != nullptr ? results->shown_records(target) : value::Records{};
    sample.count = std::min(sample.count, sample_records);
    if (!mixed_ && each > 0) print(each, "\n");
    if (!waiting_.empty() && format_ == "table") print(each, std::string(target.name) + ":\n");
    print(each, labels_[each]);
    add_timing(outputs_[each].stream(), target, *extent_);
    outputs_[each].open(sample);
  }
}

void PrintSink::prepare(const Results& results, std::any& draft) {
  if (!is_active()) return;
  start(&results);
  Drafts& drafts = draft.has_value() ? std::any_cast<Drafts&>(draft) : draft.emplace<Drafts>();
  for (std::size_t each = 0; each < outputs_.size(); ++each) {
    if (drafts.by_stream.size() == each) drafts.by_stream.emplace_back(outputs_[each].stream().schema);
    outputs_[each].prepare(results.shown_records(*targets_[each]), drafts.by_stream[each]);
  }
  if (mixed_) mix_in_time_order(drafts);
}

void PrintSink::mix_in_time_order(Drafts& drafts) const {
  struct Pending {
    std::size_t stream;
    std::span<const std::int64_t> indices;
    std::string_view lines;
  };
  const auto later = [&](const Pending& a, const Pending& b) {
    const Target& of_a = *targets_[a.stream];
    const Target& of_b = *targets_[b.stream];
    return precedes(of_b, b.indices[0] - of_b.index_offset, of_a, a.indices[0] - of_a.index_offset);
  };
  std::vector<Pending> heap;
  for (std::size_t each = 0; each < outputs_.size(); ++each)
    if (const Output::Draft& draft = drafts.by_stream[each]; !draft.indices.empty())
      heap.push_back({each, draft.indices, draft.bytes});
  std::ranges::make_heap(heap, later);
  const bool is_csv = format_ == "csv";
  for (drafts.mixed.clear(); !heap.empty();) {
    std::ranges::pop_heap(heap, later);
    Pending& next = heap.back();
    drafts.mixed.append(labels_[next.stream]).append(take_line(next.lines, is_csv));
    next.indices = next.indices.subspan(1);
    if (next.indices.empty())
      heap.pop_back();
    else
      std::ranges::push_heap(heap, later);
  }
}

// A reader that has left does not come back, so whenever it is still there, the results have been prepared.
void PrintSink::take(const Results& results, std::any& draft) {
  if (!is_active()) return;
  auto& drafts = std::any_cast<Drafts&>(draft);
  if (mixed_) return print(0, drafts.mixed);
  for (std::size_t each = 0; each < outputs_.size(); ++each)
    outputs_[each].take(results.shown_records(*targets_[each]), drafts.by_stream[each]);
}

void PrintSink::print(std::size_t stream, std::string_view text) {
  if (!is_active()) return;
  if (mixed_ || stream == 0) return destination_.write(text);
  if (!text.empty()) waiting_[stream - 1].write_at(waiting_[stream - 1].status().size, text);
}

void PrintSink::commit(Summary& summary) {
  start(nullptr);
  std::array<char, 1 << 16> buffer;
  for (const storage::File& file : waiting_)
    for (std::int64_t at = 0; is_active() && at < file.status().size; at += std::ssize(buffer))
      destination_.write({buffer.data(), file.read_at(at, buffer.data(), buffer.size())});
  summary.unprinted = destination_.finish();
}

} // namespace rql::run
