// How xtrdb shows records, descriptors, NULL indexes and whole artifacts.
#pragma once

#include <string>

#include "apps/retractordb/xtrdb/table.hpp"

namespace rql::xtrdb {

enum class Base { decimal, hexadecimal };

std::string value_text(const value::Scalar& value, Base base);
/// A record in the layout of a descriptor, with a line for each field.
std::string record_text(const value::Row& row, const value::Schema& schema, Base base);
/// The same on one line: "{ a:1 v:2 3 }".
std::string record_line(const value::Row& row, const value::Schema& schema, Base base);
std::string descriptor_line(const storage::Descriptor& descriptor);

/// These two take the path of an index, which may be missing.
std::string index_summary(const std::string& path, const storage::Descriptor& descriptor);
std::string raw_index(const std::string& path, const storage::Descriptor& descriptor);

/// The files of a stream, the runs of its index and its archives.
std::string storage_map(const std::string& stream);

} // namespace rql::xtrdb
