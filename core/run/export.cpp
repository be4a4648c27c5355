#include "core/run/export.hpp"

#include <numeric>

namespace rql::run {

Export::Export(const pipeline::Deployment& deployment, const std::string& path, StreamFacts stream,
               const Shaping& shaping, const Report& report)
    : stream_(std::move(stream)), writer_(deployment.writers().choose(path)),
      condition_(shaping.where ? std::make_unique<Condition>(deployment, *shaping.where, stream_, report) : nullptr),
      file_(path) {
  std::string heading;
  writing_.emplace(writer_,
                   host::WritingTask{path, file_.draft_path(), stream_.schema, stream_.interval, shaping.time,
                                     condition_ != nullptr, shaping.writer_options},
                   report, heading);
  file_.append(heading);
}

void Export::prepare(const value::Records& records, Draft& draft) {
  draft.indices.clear();
  draft.selected.clear();
  draft.bytes.clear();
  for (const value::Records& run : condition_ ? condition_->select(records) : std::vector{records}) {
    draft.indices.resize(draft.indices.size() + run.count);
    std::iota(draft.indices.end() - static_cast<std::ptrdiff_t>(run.count), draft.indices.end(), run.first);
    if (condition_) draft.selected.append(run);
  }
  if (writing_->is_parallel()) writing_->write(chosen(records, draft), draft.indices.data(), draft.bytes);
}

void Export::take(const value::Records& records, Draft& draft) {
  if (!writing_->is_parallel()) writing_->write(chosen(records, draft), draft.indices.data(), draft.bytes);
  file_.append(draft.bytes);
  records_ += std::ssize(draft.indices);
}

void Export::finish() {
  std::string ending;
  writing_->finish(ending);
  file_.append(ending);
  writing_.reset();
}

} // namespace rql::run
