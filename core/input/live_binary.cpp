// Stored records that come through a FIFO or from a device.
#include "core/input/live.hpp"

namespace rql::input {
namespace {

class LiveBinary final : public Live {
public:
  LiveBinary(File file, const Reading& reading)
      : Live(std::move(file), reading, Framing::records),
        record_bytes_(value::record_bytes(reading.declaration.schema)) {}

private:
  Flow decode(std::size_t most, Batch& batch) override {
    const std::optional<std::size_t> got = read({reinterpret_cast<char*>(batch.grow(most)), most * record_bytes_});
    batch.shrink_to(got.value_or(0) / record_bytes_);
    if (!got) return Flow::blocked;
    look_for_text(*got == 0, batch);
    return *got > 0 ? Flow::flowing : Flow::ended;
  }

  /// Refuses text as soon as enough has come to tell, or at the end. RQL's own rule is to read on.
  void look_for_text(bool is_at_end, Batch& batch) {
    constexpr std::size_t enough_bytes = 8;
    if (judged_) return;
    const std::string opening = feed().opening();
    if (opening.size() < enough_bytes && !is_at_end) return;
    std::optional<Diagnostic> suspicion = sign_of_other_format(opening, reading_.declaration);
    if (suspicion && reading_.on_bad_value != OnBadValue::warn) {
      batch.clear();
      suspicion->help.push_back(
          reading_.declaration.completed("if it is bare records, write WITH (format = 'binary')"));
      throw Error(Fault::run, {*std::move(suspicion)});
    }
    if (suspicion) reading_.bad_values.warn(*suspicion);
    judged_ = suspicion || opening.size() == opening_bytes;
  }

  bool report_unfinished(std::int64_t bytes) const override {
    if (bytes == 0) return false;
    reading_.bad_values.add_bad_end(
        unfinished_binary_record(path(), next() * static_cast<std::int64_t>(record_bytes_) + bytes, record_bytes_));
    return true;
  }

  double records_per_byte() const override { return 1 / static_cast<double>(record_bytes_); }

  std::size_t record_bytes_;
  bool judged_ = false;
};

} // namespace

std::unique_ptr<Source> live_binary(File file, const Reading& reading) {
  return std::make_unique<LiveBinary>(std::move(file), reading);
}

} // namespace rql::input
