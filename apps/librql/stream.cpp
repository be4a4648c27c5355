#include "apps/librql/stream.hpp"

namespace rql::api {

Stream::Stream(std::string stream_name, RqlStreamKind stream_kind, value::Schema schema, const Fraction& seconds,
               std::int64_t first_index, std::optional<SlotAxis> axis)
    : RqlStream{}, name_(std::move(stream_name)), schema_(std::move(schema)), axis_(std::move(axis)) {
  for (const value::Field& field : schema_)
    fields_.push_back({field.name.c_str(), static_cast<RqlType>(field.shape.type),
                       static_cast<std::size_t>(field.shape.bytes()), static_cast<std::size_t>(field.count)});
  for (const RqlField& field : fields_) field_list_.push_back(&field);

  name = name_.c_str();
  kind = stream_kind;
  interval = {static_cast<std::int64_t>(seconds.numerator()), static_cast<std::int64_t>(seconds.denominator())};
  origin = first_index;
  field_count = field_list_.size();
  fields = field_list_.data();
  find_groups();
  if (!axis_) return;
  axis_unit = axis_->unit.c_str();
  axis_step = axis_->step;
  axis_start = axis_->start;
  if (!axis_->positions.empty()) axis_positions = axis_->positions.data();
  channel_count = static_cast<std::size_t>(axis_->channels);
  for (const std::string& channel : axis_->channel_names) channel_names_.push_back(channel.c_str());
  if (!channel_names_.empty()) channel_names = channel_names_.data();
}

void Stream::find_groups() {
  value::SlotGroup next{{},
                        0,
                        0,
                        0,
                        static_cast<std::int64_t>(value::slot_count(schema_)),
                        static_cast<std::int64_t>(value::record_bytes(schema_))};
  for (std::size_t position = 0; position < schema_.size(); ++position) {
    const value::Field& field = schema_[position];
    if (position == 0 || field.shape != next.shape || field.count > 1 || schema_[position - 1].count > 1) {
      next.shape = field.shape;
      groups_.push_back(next);
      group_ends_.emplace_back();
    }
    groups_.back().slots += field.count;
    group_ends_.back() = position + 1;
    next.first_slot += field.count;
    next.byte += field.count * field.shape.bytes();
  }
  group_count = group_ends_.size();
  group_ends = group_ends_.data();
}

} // namespace rql::api
