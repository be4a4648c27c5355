// Stored records that come through a FIFO or from a device, in pieces of any size.
#include <algorithm>

#include "core/input/live.hpp"

namespace rql::input {
namespace {

class LiveBinary final : public Live {
public:
  LiveBinary(File file, const Reading& reading)
      : Live(std::move(file), reading, false), record_bytes_(value::record_bytes(reading.declaration.schema)) {}

  double backlog() const override {
    return static_cast<double>(unfinished_.size() + waiting_bytes()) / static_cast<double>(record_bytes_);
  }

private:
  Flow decode(std::size_t most, Batch& batch) override {
    const std::span room(batch.grow(most), most * record_bytes_);
    // The room stays, but holds no records yet, should reading fail.
    batch.shrink_to(0);
    const std::optional<std::size_t> got = read(room.subspan(unfinished_.size()));
    if (got) look_for_text(room.subspan(unfinished_.size(), *got));
    const std::size_t size = unfinished_.size() + got.value_or(0);
    batch.grow(size / record_bytes_);
    const std::size_t whole = batch.size() * record_bytes_;
    const std::size_t fresh = std::max(whole, unfinished_.size());
    if (whole > 0) {
      std::copy(unfinished_.begin(), unfinished_.end(), room.begin());
      unfinished_.clear();
    }
    unfinished_.insert(unfinished_.end(), room.data() + fresh, room.data() + size);
    if (!got) return Flow::blocked;
    if (*got > 0) return Flow::flowing;
    if (!is_exhausted()) unfinished_.clear();
    return run_dry(most, batch);
  }

  /// Warns as soon as enough has come to tell, or at the end.
  void look_for_text(std::span<const std::byte> added) {
    constexpr std::size_t enough_bytes = 8;
    if (judged_) return;
    opening_.append(reinterpret_cast<const char*>(added.data()),
                    std::min(added.size(), opening_bytes - opening_.size()));
    if (opening_.size() < enough_bytes && !added.empty()) return;
    const std::optional<Diagnostic> doubt = doubt_of_binary(opening_, reading_.declaration);
    if (doubt) reading_.bad_values.warn(*doubt);
    judged_ = doubt || opening_.size() == opening_bytes;
  }

  bool report_unfinished() const override {
    if (unfinished_.empty()) return false;
    const auto bytes = static_cast<std::int64_t>(next() * record_bytes_ + unfinished_.size());
    reading_.bad_values.add_bad_end(unfinished_binary_record(path(), bytes, record_bytes_));
    return true;
  }

  std::size_t record_bytes_;
  /// The bytes that have come of the next record.
  std::vector<std::byte> unfinished_;
  std::string opening_;
  bool judged_ = false;
};

} // namespace

std::unique_ptr<Source> live_binary(File file, const Reading& reading) {
  return std::make_unique<LiveBinary>(std::move(file), reading);
}

} // namespace rql::input
