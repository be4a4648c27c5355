#include "core/run/printing.hpp"

#include <algorithm>
#include <array>
#include <utility>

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

} // namespace

Printing::Printing(const plan::Plan& plan, const std::vector<Target>& targets, const Options& options,
                   Interrupts& interrupts)
    : interrupts_(interrupts), format_(options.style.format), mixed_(format_ == RecordFormat::jsonl || options.paced) {
  std::size_t longest = 0;
  for (const std::string& name : options.printed) {
    const Target* target = &*std::ranges::find(targets, name, &Target::name);
    if (std::ranges::count(streams_, target, &Stream::target) > 0) continue;
    streams_.push_back({target, {name, plan::schema(plan, target->node), options.style}});
    longest = std::max(longest, name.size());
  }
  mixed_ &= streams_.size() > 1;
  for (Stream& stream : streams_) {
    if (mixed_ && format_ != RecordFormat::jsonl) stream.label = stream.target->name;
    if (mixed_ && format_ == RecordFormat::table) stream.label.resize(longest + 2, ' ');
    if (mixed_ && format_ == RecordFormat::csv) stream.label += ',';
    if (!mixed_ && &stream != streams_.data() && !waiting_.emplace_back(std::tmpfile(), std::fclose))
      throw io_error("create a temporary file for", stream.target->name);
  }
}

void Printing::start(const Results* results, const Extent& extent) {
  if (started_) return;
  started_ = true;
  Text headers(waiting_.size() + 1);
  for (std::size_t each = 0; each < streams_.size(); ++each) {
    auto& [target, printer, label] = streams_[each];
    value::Records sample;
    if (results != nullptr) sample = results->own_records(*target);
    sample.count = std::min<std::size_t>(sample.count, sample_records);
    printer.fit(sample,
                extent.stop() ? std::max<std::int64_t>(0, target->emitted_by(*extent.stop()) - 1) : likely_last_index);
    std::string& header = headers[mixed_ ? 0 : each];
    if (!mixed_ && each > 0) header += '\n';
    if (!waiting_.empty() && format_ == RecordFormat::table) header.append(target->name).append(":\n");
    header += label + printer.header();
  }
  print(headers);
}

void Printing::format(const Results& results, Text& text) const {
  text.resize(waiting_.size() + 1);
  for (std::string& lines : text) lines.clear();
  if (!is_active()) return;
  if (mixed_) return format_in_time_order(results, text[0]);
  for (std::size_t each = 0; each < streams_.size(); ++each)
    streams_[each].printer.append(text[each], results.own_records(*streams_[each].target));
}

void Printing::format_in_time_order(const Results& results, std::string& text) const {
  using Pending = std::pair<const Stream*, engine::Range>;
  const auto later = [](const Pending& a, const Pending& b) {
    return precedes(*b.first->target, b.second.first, *a.first->target, a.second.first);
  };
  std::vector<Pending> heap;
  for (const Stream& stream : streams_)
    if (const engine::Range range = results.own(*stream.target); !range.empty()) heap.emplace_back(&stream, range);
  std::ranges::make_heap(heap, later);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, later);
    auto& [stream, range] = heap.back();
    text += stream->label;
    stream->printer.append(text, results.records(*stream->target, {range.first, range.first + 1}));
    if (++range.first == range.end)
      heap.pop_back();
    else
      std::ranges::push_heap(heap, later);
  }
}

void Printing::print(const Text& text) {
  if (!is_active()) return;
  interrupts_.print(text[0]);
  for (std::size_t each = 1; each < text.size(); ++each)
    if (std::fwrite(text[each].data(), 1, text[each].size(), waiting_[each - 1].get()) != text[each].size())
      throw io_error("write the temporary file for", streams_[each].target->name);
}

void Printing::finish() {
  std::array<char, 1 << 16> buffer;
  for (std::size_t each = 0; each < waiting_.size(); ++each) {
    std::FILE* file = waiting_[each].get();
    if (std::fseek(file, 0, SEEK_SET) != 0)
      throw io_error("write the temporary file for", streams_[each + 1].target->name);
    while (is_active() && std::feof(file) == 0) {
      interrupts_.print({buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file)});
      if (std::ferror(file) != 0) throw io_error("read the temporary file for", streams_[each + 1].target->name);
    }
  }
}

} // namespace rql::run
