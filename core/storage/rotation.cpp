#include "core/storage/rotation.hpp"

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/storage/destination.hpp"
#include "core/storage/names.hpp"

namespace rql::storage {
namespace {

constexpr std::size_t most_digits = 9;

std::int64_t read_counter(const std::string& path) {
  if (!status_of(path)) return 0;
  std::string text(most_digits + 1, '\0');
  text.resize(File::to_read(path).read_at(0, text.data(), text.size()));
  if (text.empty() || text.size() > most_digits || text.find_first_not_of("0123456789") != std::string::npos)
    throw Error(Fault::plan, fmt::format("the ROTATION counter '{}' does not hold just a number", path), {},
                {fmt::format("it must have 1 to {} digits and no line feed, as 'printf 7' writes them", most_digits)});
  return std::stoll(text);
}

[[noreturn]] void refuse_overwriting(const std::string& archive, const FileLocation& counter) {
  throw Error(Fault::plan, fmt::format("ROTATION would overwrite the archive '{}'", archive), {},
              {fmt::format("move it away, or raise the number in '{}'", counter.path())});
}

} // namespace

Rotation::Rotation(const OutputClaims& claims, std::optional<std::int64_t> number)
    : claims_(claims), counts_(!number), number_(number ? *number : read_counter(claims.counter_location().path())) {
  const FileLocation& counter = claims.counter_location();
  for (const DataFile& leftover : claims.data_files()) {
    if (number_ == 0)
      throw Error(Fault::plan,
                  fmt::format("ROTATION cannot archive '{}': the counter '{}' shows no earlier run",
                              leftover.location.path(), counter.path()),
                  {}, {"move the stream's files away, or put 1 in the counter to keep them as archive 0"});
    if (const std::string archive = leftover.location.path() + leftover_suffix(); status_of(archive))
      refuse_overwriting(archive, counter);
  }
  for (const DataFile& archive : claims.archives())
    if (archive.location.name.ends_with(suffix())) refuse_overwriting(archive.location.path(), counter);
}

std::string Rotation::suffix() const { return archive_suffix(number_); }
std::string Rotation::leftover_suffix() const { return archive_suffix(number_ - 1); }

void Rotation::begin(Transaction& transaction) const {
  if (!counts_) return;
  const FileLocation& counter = claims_.counter_location();
  Destination{counter.directory, transaction.staging(counter.directory)}.create(counter.name,
                                                                                std::to_string(number_ + 1));
}

void Rotation::end(Transaction& transaction) const {
  for (const auto& [file, _] : claims_.data_files())
    transaction.rename(file.directory, file.name, file.name + suffix());
}

} // namespace rql::storage
