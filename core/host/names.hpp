// What the registries of functions and readers share: names that ignore case, and the lists in descriptors.
#pragma once

#include <span>

#include <rql/names.hpp>

namespace rql::host {

using rql::detail::is_name;
using rql::detail::name_for;

/// The items of a list that ends with a null pointer, or that is one.
template <class T>
std::span<const T* const> items_of(const T* const* list) {
  std::size_t count = 0;
  while (list != nullptr && list[count] != nullptr) ++count;
  return {list, count};
}

} // namespace rql::host
