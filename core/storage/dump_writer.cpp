#include "core/storage/dump_writer.hpp"

#include <algorithm>

#include "core/storage/extended_attributes.hpp"
#include "core/storage/names.hpp"

namespace rql::storage {
namespace {

std::int64_t end_of(const value::Records& records) { return records.first + static_cast<std::int64_t>(records.count); }

} // namespace

void DumpWriter::feed(const value::Records& records, std::span<const std::int64_t> firings) {
  // The names come round again, so only the latest firings leave a file.
  const std::int64_t names = std::max<std::int64_t>(rule_.retention, 1);
  const std::int64_t first_lasting = firings_ + std::ssize(firings) - names;
  while (!unfinished_.empty() && unfinished_.front().firing < first_lasting) unfinished_.pop_front();

  for (const Dump& dump : unfinished_) {
    if (dump.begin >= end_of(records)) break;
    File file = destination_.open(dump_name(rule_, dump.firing));
    copy(file, dump, records);
    file.close();
    destination_.wrote(dump_name(rule_, dump.firing));
  }
  for (const std::int64_t trigger : firings) {
    if (firings_ >= first_lasting) start(trigger, records);
    ++firings_;
  }
  while (!unfinished_.empty() && unfinished_.front().end <= end_of(records)) unfinished_.pop_front();
  remember(records);
}

void DumpWriter::start(std::int64_t trigger, const value::Records& records) {
  const Dump dump{firings_, trigger + rule_.from, trigger + rule_.to};
  const std::string name = dump_name(rule_, dump.firing);
  File file = destination_.create(name);
  set_dump_attribute(file, rule_.live);

  const std::size_t remembered = history_.size() / std::max<std::size_t>(rule_.record_bytes, 1);
  const value::Records past{records.first - static_cast<std::int64_t>(remembered), remembered, history_.data()};
  if (dump.begin < past.first) file.resize((std::min(dump.end, past.first) - dump.begin) * rule_.record_bytes);
  copy(file, dump, past);
  copy(file, dump, records);
  file.close();
  destination_.wrote(name);
  unfinished_.push_back(dump);
}

void DumpWriter::copy(const File& file, const Dump& dump, const value::Records& records) const {
  const std::int64_t begin = std::max(dump.begin, records.first);
  const std::int64_t end = std::min(dump.end, end_of(records));
  if (begin >= end) return;
  const std::size_t size = rule_.record_bytes;
  file.write_at((begin - dump.begin) * size, records.bytes + (begin - records.first) * size, (end - begin) * size);
}

void DumpWriter::remember(const value::Records& records) {
  if (rule_.from >= 0) return;
  const std::size_t needed = -rule_.from * rule_.record_bytes;
  const std::size_t shown = records.count * rule_.record_bytes;
  const std::size_t added = std::min(shown, needed);
  // Trimming only at twice the need keeps the cost per record constant when records come one at a time.
  if (added == needed || history_.size() + added > 2 * needed)
    history_.erase(history_.begin(), history_.end() - static_cast<std::ptrdiff_t>(needed - added));
  history_.insert(history_.end(), records.bytes + shown - added, records.bytes + shown);
}

} // namespace rql::storage
