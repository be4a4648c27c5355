#pragma once

/// A filter that decays into silence would end among the subnormal numbers, where it stays for good and where many
/// processors are a hundred times slower. So a state below this is taken to be 0. The processor's own mode for that
/// belongs to the calling program, and would make results depend on it.
inline constexpr double silence = 1e-290;
