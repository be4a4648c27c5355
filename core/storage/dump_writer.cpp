#include "core/storage/dump_writer.hpp"

#include <algorithm>

#include "core/storage/label.hpp"
#include "core/storage/names.hpp"

namespace rql::storage {
namespace {

std::int64_t end_of(const value::Records& records) { return records.first + static_cast<std::int64_t>(records.count); }

} // namespace

void DumpWriter::feed(const value::Records& past, const value::Records& records,
                      std::span<const std::int64_t> firings) {
  // The names come round again, so only the latest firings leave a file.
  const std::int64_t names = std::max<std::int64_t>(rule_.retention, 1);
  const std::int64_t first_lasting = firings_ + std::ssize(firings) - names;
  while (!unfinished_.empty() && unfinished_.front().firing < first_lasting) unfinished_.pop_front();

  for (Dump& dump : unfinished_) {
    if (dump.begin >= end_of(records)) break;
    File file = destination_.open(dump_name(rule_, dump.firing));
    copy(file, dump, records);
    file.close();
    destination_.wrote(dump_name(rule_, dump.firing));
  }
  for (const std::int64_t trigger : firings) {
    if (firings_ >= first_lasting) start(trigger, past, records);
    ++firings_;
  }
  while (!unfinished_.empty() && unfinished_.front().end <= end_of(records)) unfinished_.pop_front();
}

void DumpWriter::start(std::int64_t trigger, const value::Records& past, const value::Records& records) {
  Dump dump{firings_, trigger + rule_.from, trigger + rule_.to, NullRuns(notes_ ? notes_->flags : 0)};
  const std::string name = dump_name(rule_, dump.firing);
  if (notes_) remove_file(destination_.path(name + index_suffix));
  File file = destination_.create(name);
  set_dump_attribute(file, rule_.live);
  if (notes_) set_timing_attribute(file, {notes_->interval, dump.begin + notes_->index_offset});

  if (dump.begin < past.first) file.resize((std::min(dump.end, past.first) - dump.begin) * rule_.record_bytes);
  copy(file, dump, past);
  copy(file, dump, records);
  file.close();
  destination_.wrote(name);
  unfinished_.push_back(dump);
}

void DumpWriter::copy(const File& file, Dump& dump, const value::Records& records) const {
  const std::int64_t begin = std::max(dump.begin, records.first);
  const std::int64_t end = std::min(dump.end, end_of(records));
  if (begin >= end) return;
  const std::size_t size = rule_.record_bytes;
  file.write_at((begin - dump.begin) * size, records.bytes + (begin - records.first) * size, (end - begin) * size);
  if (!notes_ || records.valid == nullptr) return;

  // The index is made at the first NULL, and need not reach beyond the last.
  const value::Records part{begin, static_cast<std::size_t>(end - begin), nullptr,
                            records.valid + (begin - records.first) * notes_->slots};
  const NullRuns runs(notes_->flags, notes_->slots, part);
  if (runs.nulls() == 0) return;
  const std::string name = dump_name(rule_, dump.firing) + index_suffix;
  File index = dump.nulls.records() == 0 ? destination_.create(name) : destination_.open(name);
  const std::int64_t offset =
      std::max<std::int64_t>(index_layout::header_bytes, index.status().size - std::ssize(dump.nulls.entries()));
  if (const std::int64_t skipped = begin - dump.begin - dump.nulls.records(); skipped > 0)
    dump.nulls.append(NullRuns(notes_->flags, skipped, {}));
  dump.nulls.append(runs);
  index.write_at(offset, dump.nulls.entries());
  dump.nulls.keep_last();
  index.close();
  destination_.wrote(name);
}

} // namespace rql::storage
