// What a server allows its clients. docs/guide/server.md lists these.
#pragma once

#include <chrono>
#include <cstddef>

namespace rql::ipc::limits {

inline constexpr std::size_t clients = 1024;
inline constexpr std::size_t statement_bytes = std::size_t{64} << 10;
inline constexpr std::size_t plan_bytes = std::size_t{16} << 20;
/// With room for the name of a plan.
inline constexpr std::size_t request_bytes = plan_bytes + 4096;
/// Of all the requests that are arriving or waiting for their turn.
inline constexpr std::size_t pending_request_bytes = std::size_t{64} << 20;
/// Of all that clients have yet to take, and so of any one reply.
inline constexpr std::size_t pending_reply_bytes = std::size_t{256} << 20;
/// For a client to send its whole request, and to take the last of its reply.
inline constexpr std::chrono::seconds patience{5};

/// Ad hoc statements since the plan was loaded, and the streams that one of them may bring.
inline constexpr std::size_t additions = 1024;
inline constexpr std::size_t added_streams = 1024;
/// The highest rate of an added stream, unless one that runs is faster.
inline constexpr int added_hertz = 1'000'000;
/// How late one addition may make the others, in a live run.
inline constexpr std::chrono::duration<double> delay_by_addition{2};

} // namespace rql::ipc::limits
