// A stream's name, timing and fields, in the form in which the C interface shows them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <rql/fraction.hpp>
#include <rql/librql.h>

#include "core/storage/setup.hpp"
#include "core/value/columns.hpp"

namespace rql::api {

/// It points into itself, so it cannot be copied.
class Stream : public RqlStream {
public:
  Stream(std::string stream_name, RqlStreamKind stream_kind, value::Schema schema, const Fraction& seconds,
         std::int64_t first_index, std::optional<SlotAxis> axis);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  const value::Schema& schema() const { return schema_; }
  /// As `group_ends` divides the fields.
  const std::vector<value::SlotGroup>& groups() const { return groups_; }
  bool is_declared() const { return kind == RQL_DECLARED_WITH_FILE || kind == RQL_DECLARED_WITHOUT_FILE; }

private:
  void find_groups();

  std::string name_;
  value::Schema schema_;
  std::optional<SlotAxis> axis_;
  std::vector<const char*> channel_names_;
  std::vector<RqlField> fields_;
  std::vector<const RqlField*> field_list_;
  std::vector<value::SlotGroup> groups_;
  std::vector<std::size_t> group_ends_;
};

} // namespace rql::api
