// Which instance a command is for.
#pragma once

#include <optional>
#include <string>

#include "apps/server/ipc/bus.hpp"

namespace rql::xqry {

/// What a command says of its instance. Each may be absent.
struct Destination {
  std::optional<std::string> server = {};
  std::optional<std::string> stream = {};
  std::optional<std::string> statement = {};
};

/// Several instances could be meant.
struct Ambiguity : Error {
  using Error::Error;
};

/// Chooses among the instances that answer. Throws an Ambiguity, or an ipc::Failure if none fits.
ipc::Instance route(const Destination& destination);

} // namespace rql::xqry
