#include "fixtures.hpp"

#include "core/storage/artifact.hpp"
#include "core/value/scalar.hpp"

namespace rql::test {

Integers::Integers(const Values& values) {
  for (const auto& value : values) {
    numbers_.push_back(value.value_or(0));
    valid_.push_back(value.has_value());
  }
}

value::Records Integers::stretch(std::size_t begin, std::size_t end, std::int64_t origin) const {
  const bool nulls = std::find(valid_.data() + begin, valid_.data() + end, 0) != valid_.data() + end;
  return {origin + static_cast<std::int64_t>(begin), end - begin,
          reinterpret_cast<const std::byte*>(numbers_.data() + begin), nulls ? valid_.data() + begin : nullptr};
}

storage::Output integers_called(const std::string& stream) { return {stream, {{stream + "_0", {Type::integer}}}}; }

void store(const storage::Setup& setup, const Values& values, std::size_t step) {
  const Integers integers(values);
  storage::Session session(setup, ignore);
  for (std::size_t at = 0; at < values.size(); at += step)
    for (std::size_t i = 0; i < setup.outputs.size(); ++i)
      session.write(i, integers.stretch(at, std::min(at + step, values.size()), setup.outputs[i].first));
  session.commit();
}

std::string spelt(const Values& values) {
  std::string text;
  for (const auto& value : values) text += (text.empty() ? "" : " ") + (value ? std::to_string(*value) : "-");
  return text;
}

std::string stored(const std::string& stream, const std::optional<std::string>& data) {
  try {
    storage::Artifact artifact({stream, data}, ignore);
    const std::size_t bytes = value::record_bytes(artifact.schema());
    const std::size_t slots = value::slot_count(artifact.schema());
    Values values;
    artifact.read(artifact.positions(), [&](const value::Records& records) {
      for (std::size_t i = 0; i < records.count; ++i) {
        values.emplace_back(std::get<std::int32_t>(value::load(records.bytes + i * bytes, {Type::integer})));
        if (records.valid && records.valid[i * slots] == 0) values.back().reset();
      }
    });
    return spelt(values);
  } catch (const Error& error) {
    return std::string("error: ") + error.what();
  }
}

std::string refusal(const storage::Setup& setup) {
  try {
    const storage::Session session(setup, ignore);
    return {};
  } catch (const Error& error) {
    CHECK(error.fault() == Fault::plan);
    std::string text = error.what();
    for (const std::string& line : error.diagnostics().front().help) text += "\n" + line;
    return text;
  }
}

std::string listing(const std::string& directory) {
  std::string text;
  for (const std::string& name : storage::names_in(directory)) text += (text.empty() ? "" : " ") + name;
  return text;
}

std::string raw(const std::vector<std::int32_t>& numbers) {
  const auto* bytes = reinterpret_cast<const char*>(numbers.data());
  return {bytes, bytes + 4 * numbers.size()};
}

std::string raw64(std::uint64_t number) { return {reinterpret_cast<const char*>(&number), sizeof number}; }

std::string index_entry(std::uint64_t length, std::uint64_t flag_count, char flags, char kind) {
  return kind + raw64(length) + raw64(flag_count) + flags;
}

} // namespace rql::test
