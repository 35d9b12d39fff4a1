// A dying engine loses its socket before the driver can see that it has ended. These tests hold that moment, and
// connect with one call each: pyodbc would hide a failure behind its second attempt.
#include <sys/socket.h>

#include <thread>

#include "tests/odbc_driver/calls/harness.h"
#include "tests/support/temp_directory.h"
#include "wire/socket.h"

namespace tenon::calls {
namespace {

namespace fs = std::filesystem;

// Has engines put their sockets in a folder of the test's own.
class SocketFolder {
 public:
  SocketFolder() { setenv("TMPDIR", folder_.path().c_str(), 1); }
  ~SocketFolder() { setenv("TMPDIR", before_.c_str(), 1); }
  SocketFolder(const SocketFolder&) = delete;
  SocketFolder& operator=(const SocketFolder&) = delete;

  [[nodiscard]] std::vector<fs::path> sockets() const {
    std::vector<fs::path> found;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_.path())) {
      if (entry.is_socket()) found.push_back(entry.path());
    }
    return found;
  }

 private:
  fs::path before_ = fs::temp_directory_path();
  test::TempDirectory folder_;
};

TEST_CASE("an engine that cannot be reached is replaced, once for all later connections", "[odbc][private]") {
  const SocketFolder folder;
  const Link earlier;
  REQUIRE(earlier.open() == "ok");
  const fs::path path = folder.sockets().at(0);
  fs::remove(path);

  std::jthread stand_in;
  SECTION("its socket is gone") {}
  SECTION("nothing listens there") { static_cast<void>(wire::Socket::listen(path)); }
  SECTION("it hangs up on the login") {
    stand_in = std::jthread([listener = wire::Socket::listen(path)] {
      if (wire::wait_readable(listener.descriptor(), std::chrono::minutes(2))) {
        const wire::Socket closed_at_once(accept(listener.descriptor(), nullptr, nullptr));
      }
    });
  }

  const Link first;
  const Link second;
  REQUIRE(first.open() == "ok");
  REQUIRE(second.open() == "ok");
  const Query create(first, "CREATE VIEW answer AS SELECT 42 AS i");
  CHECK(Query(second).select("i FROM answer") == "42");
  CHECK(Query(earlier).select("1") == "1");
}

TEST_CASE("an engine that refuses a login stays in use", "[odbc][private]") {
  const SocketFolder folder;
  const Database earlier;
  CHECK(Link().open("join_algorithm=magic") == "22023");
  const Database later;
  CHECK(folder.sockets().size() == 1);
}

}  // namespace
}  // namespace tenon::calls
