// Any bytes as the file of coefficients of fir and of sosfilt, and a few rows through each filter that accepts them.
#include <array>

#include "core/host/calls.hpp"
#include "core/host/kernel.hpp"
#include "core/pipeline/deployment.hpp"
#include "tests/fuzz/folder.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rql;
  static const fuzz::Folder folder;
  static const pipeline::Deployment deployment;
  const std::string path = folder.write("coefficients.txt", {reinterpret_cast<const char*>(data), size});
  for (const char* name : {"fir", "sosfilt"}) {
    const host::Function& function = *deployment.functions().find(name);
    try {
      const host::PreparedCall call(function, *function.descriptor->overloads[0], {{path}, 1});
      const std::array<double, 40> impulse{1};
      std::array<double, impulse.size()> response{};
      std::array<std::uint8_t, impulse.size()> valid{};
      const RqlColumn column{impulse.data(), nullptr, nullptr, 1};
      host::Kernel(call).call(impulse.size(), {&column, 1}, {response.data(), valid.data()});
    } catch (const host::PreparedCall::Refusal& refusal) {
      if (refusal.setting != 0) std::abort();
    }
  }
  return 0;
}
