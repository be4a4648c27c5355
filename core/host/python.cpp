#include "core/host/python.hpp"

#include <array>

namespace rql::host {
namespace {

Python lent_python;

using PythonAnswer = std::array<char, 8192>;

} // namespace

void set_python(Python python) { lent_python = python; }

LoadedByPython load_in_python(const std::string& path) {
  if (lent_python.load == nullptr)
    return {nullptr, "it is written in Python, which this program does not run\n"
                     "the program 'rql' and the Python package 'rql' can load it"};
  const RqlPlugin* plugin = nullptr;
  PythonAnswer text{};
  lent_python.load(path.c_str(), &plugin, text.data(), text.size());
  return {plugin, text.data()};
}

std::string python_bundle_folder(const std::string& name) {
  PythonAnswer text{};
  if (lent_python.find_bundle != nullptr) lent_python.find_bundle(name.c_str(), text.data(), text.size());
  return text.data();
}

} // namespace rql::host
