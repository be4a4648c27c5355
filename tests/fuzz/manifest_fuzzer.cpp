// Any text as a manifest, and as another that it may extend, through to the order of its passes.
#include "core/pipeline/deployment.hpp"
#include "core/present/diagnostics.hpp"
#include "tests/fuzz/folder.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rql;
  static const fuzz::Folder folder;
  std::string_view input(reinterpret_cast<const char*>(data), size);
  // A manifest loads code, so it gets no way to name a file outside the folder.
  if (input.find_first_of("/\\") != std::string_view::npos) return 0;
  const std::string path = folder.write("site.yaml", fuzz::take_file(input));
  folder.write("other.yaml", input);
  try {
    pipeline::Deployment({.manifests = {path}}).optional_parts();
  } catch (const Error& error) {
    for (const Diagnostic& diagnostic : error.diagnostics()) present::render(diagnostic, true);
  }
  return 0;
}
