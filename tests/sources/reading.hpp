// Reading a recording into text that a test can compare.
#pragma once

#include "core/host/recording.hpp"
#include "tests/support/sandbox.hpp"

namespace rql::test {

inline value::Field byte(std::string name) { return {std::move(name), {Type::byte}}; }
inline value::Field integer(std::string name) { return {std::move(name), {Type::integer}}; }
inline value::Field real(std::string name) { return {std::move(name), {Type::float64}}; }
inline value::Field text(std::string name, std::int64_t width) { return {std::move(name), {Type::string, width}}; }

const host::Reader& bundled_reader(const std::string& path);

/// The next records as "1 2|3 NULL".
std::string spelled(host::Recording& recording, const value::Schema& schema, std::size_t most = 1'000'000);

/// All records from `first` on, or the error as "LINE:COLUMN: message" with a line for each help.
std::string contents(const std::string& path, const value::Schema& schema, Fraction interval = 1,
                     std::int64_t first = 0);
std::string contents(const host::Reader& reader, const host::Declaration& declaration, std::int64_t first = 0);

/// The same under some options, followed by a line such as "note 2: message" for each remark, and its help.
std::string contents_with(const host::WrittenOptions& with, const std::string& path, const value::Schema& schema,
                          Fraction interval = 1);

/// The statements that `rql declare` would print, without their paths.
std::string declarations(const std::string& path, const host::WrittenOptions& with = {});

} // namespace rql::test
