#include "core/run/output.hpp"

#include <numeric>

#include <fmt/core.h>

#include "core/host/library.hpp"
#include "core/pipeline/installation.hpp"
#include "core/run/targets.hpp"

namespace rql::run {
namespace {

void add_indices(std::vector<std::int64_t>& indices, const value::Records& records) {
  if (records.offsets != nullptr) {
    for (std::size_t each = 0; each < records.count; ++each) indices.push_back(records.index(each));
    return;
  }
  indices.resize(indices.size() + records.count);
  std::iota(indices.end() - static_cast<std::ptrdiff_t>(records.count), indices.end(), records.first);
}

} // namespace

host::Writer bundled_writer(std::string_view plugin, std::string_view name) {
  const host::Library library = host::load_library(pipeline::bundled_library("writers", plugin));
  for (const RqlWriter* const writer : library.writers)
    if (name.empty() || writer->name == name) return host::writer_of(*writer, library.path);
  throw Error(Fault::configuration, fmt::format("the plugin '{}' lacks a writer that it should hold", library.path));
}

void add_timing(host::StreamFacts& stream, const Target& target, const Extent& extent) {
  stream.clock = &target.clock;
  stream.is_sparse = target.is_sparse();
  stream.first = std::max(target.origin, target.own.first) + target.index_offset;
  if (extent.stop()) stream.end = std::min(target.emitted_by(*extent.stop()), target.own.end) + target.index_offset;
  if (target.spacing != plan::Spacing::single) return;
  stream.first = target.index_offset;
  stream.end = target.index_offset + 1;
}

Output::Output(host::Writer writer, host::StreamFacts stream, const Shaping& shaping,
               const pipeline::Deployment* deployment, const Report& report)
    : writer_(std::move(writer)), task_{.stream = std::move(stream),
                                        .wants_time = shaping.time,
                                        .is_filtered = shaping.where.has_value(),
                                        .is_long = shaping.is_long,
                                        .options = shaping.writer_options},
      report_(report),
      condition_(shaping.where ? std::make_unique<Condition>(*deployment, *shaping.where, task_.stream, report)
                               : nullptr) {}

void Output::write_to(const std::string& path) {
  task_.destination = path;
  task_.path = file_.emplace(path).draft_path();
  emit_ = [this](std::string_view bytes) { file_->append(bytes); };
}

void Output::print_to(Emit emit) {
  emit_ = std::move(emit);
  name_elements_by_subscript();
}

void Output::name_elements_by_subscript() {
  value::Schema slots;
  for (const value::Field& field : task_.stream.schema)
    for (std::int64_t element = 0; element < field.count; ++element)
      slots.push_back({field.count == 1 ? field.name : fmt::format("{}[{}]", field.name, element), field.shape});
  task_.stream.schema = std::move(slots);
}

void Output::open(const value::Records& sample) {
  std::vector<std::int64_t> indices;
  add_indices(indices, sample);
  task_.is_filtered |= task_.stream.is_sparse;
  writing_.emplace(writer_, task_, sample, indices.data(), report_, heading_);
  emit_(heading_);
}

bool Output::continue_earlier_file() {
  if (storage::status_of(task_.destination).value_or(storage::FileStatus{}).size == 0) return true;
  const storage::File earlier = storage::File::to_read(task_.destination);
  const auto text_at = [&](std::int64_t offset, std::size_t size) {
    std::string text(size, '\0');
    text.resize(earlier.read_at(offset, text.data(), size));
    return text;
  };
  const std::int64_t size = earlier.status().size;
  if (!writing_->is_parallel() || text_at(0, heading_.size()) != heading_ || text_at(size - 1, 1) != "\n") return false;
  constexpr std::int64_t chunk_bytes = 1 << 20;
  for (std::int64_t at = std::ssize(heading_); at < size; at += chunk_bytes) emit_(text_at(at, chunk_bytes));
  return true;
}

void Output::prepare(const value::Records& records, Draft& draft) {
  draft.indices.clear();
  draft.selected.clear();
  draft.bytes.clear();
  if (!condition_) add_indices(draft.indices, records);
  for (const value::Records& run : consecutive_runs(condition_ ? records : value::Records(), task_.stream.schema))
    for (const value::Records& kept : condition_->select(run)) {
      add_indices(draft.indices, kept);
      draft.selected.append(kept);
    }
  if (writing_->is_parallel()) writing_->write(chosen(records, draft), draft.indices.data(), draft.bytes);
}

void Output::take(const value::Records& records, Draft& draft) {
  if (!writing_->is_parallel()) writing_->write(chosen(records, draft), draft.indices.data(), draft.bytes);
  emit_(draft.bytes);
  records_ += std::ssize(draft.indices);
}

void Output::finish() {
  std::string ending;
  writing_->finish(ending);
  emit_(ending);
  writing_.reset();
  if (file_) file_->check();
}

void Output::commit() {
  if (file_) file_->commit();
}

} // namespace rql::run
