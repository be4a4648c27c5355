// What the tests of the server share. None waits for a length of time: a server is held by -x or by a FIFO that the
// test feeds, and the test waits for what it has done.
#pragma once

#include "tests/support/sandbox.hpp"

namespace rql::test {

/// A sandbox with a plan in q.rql, and the numbers 1 to 6 in a.txt.
struct Station : Sandbox {
  explicit Station(std::string_view plan = "DECLARE v INTEGER STREAM a, 1/10 FILE 'a.txt'\n"
                                           "SELECT v * 10 STREAM q FROM a\n") {
    write("q.rql", plan);
    write("a.txt", "1 2 3 4 5 6\n");
    write("../retractor/retractor.toml",
          "ipc.client_response_max_fails = 20000\ntiming.query_no_data_timeout_ms = 200000\n");
  }

  /// Runs a script that must succeed at every step, and gives its output.
  std::string script(std::string_view commands) const { return output(std::string(functions).append(commands)); }

  static constexpr std::string_view functions = R"sh(
    trap 'kill -9 $(jobs -p) 2>/dev/null || true' EXIT
    await() { for _ in $(seq 10000); do "$@" && return; sleep 0.02; done; echo "never true: $*" >&2; return 1; }
    is_up() { grep -qsx "PID: $server" "$TMPDIR"/xretractor_service*.lock || { kill -0 $server || exit; false; }; }
    serve() { xretractor -k "$@" 3>&- & server=$!; await is_up; }
    # What is written to descriptor 3 comes out of feed.txt.
    open_feed() { rm -f feed.txt; mkfifo feed.txt; exec 3<>feed.txt; }
    close_feed() { exec 3>&-; }
    has_count() { xqry -d | grep -qE "^$1 +\| [^|]*\| [^|]*\| $2 "; }
    # Prints a command's exit code and all that it says, with process numbers left out.
    try() { local code=0 said; said=$("$@" 2>&1) || code=$?; echo "$code $said" | sed -E 's/pid [0-9]+/pid N/; s/ $//'; }
    values() { rql cat "$1" --format csv | tail -n +2 | paste -sd ' '; }
    # Follows a stream into a file, and returns once it has subscribed.
    follow() { xqry -j -s "$1" >"$2" 3>&- & follower=$!; await test -s "$2"; }
  )sh";
};

/// The same plan, fed through feed.txt.
inline constexpr std::string_view fed_plan = "DECLARE v INTEGER STREAM a, 1/10 FILE 'feed.txt'\n"
                                             "SELECT v * 10 STREAM q FROM a\n";

} // namespace rql::test
