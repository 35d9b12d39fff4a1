// Damages what a client would send, and sends it to a service in this process. The service may refuse it, but not
// crash, hang, break an invariant or send a broken frame.
// Usage: fuzz_service SEED RUNS|SECONDSs
#include <fmt/core.h>
#include <sys/socket.h>

#include <filesystem>
#include <random>
#include <thread>

#include "service/service.h"
#include "vector/cast.h"
#include "wire/type_oid.h"

namespace tenon {
namespace {

using Random = std::mt19937_64;
using wire::Writer;

// None of these could grow into much work, or name a file, by a few changed bytes.
constexpr std::string_view kStatements[] = {
    "SELECT $1",
    "SELECT $1, $1::text, $1 IS NULL",
    "SELECT $1 = ANY('{1,2}'::int[]), $1 + 1",
    "VALUES (1.5, 'a', ARRAY[1, NULL]), (2, $1, '{}')",
    "SELECT relname, oid::regclass FROM pg_class WHERE relname = $1",
    "BEGIN; DECLARE c CURSOR FOR VALUES (1), (2); FETCH 1 FROM c; SAVEPOINT s",
    "COMMIT",
    "DEALLOCATE ALL",
    "DISCARD ALL",
    "SHOW ALL",
    "",
};

struct Sample {
  std::string_view text;
  Type type;
};
const Sample kSamples[] = {
    {"t", TypeId::kBoolean},
    {"-2", TypeId::kSmallint},
    {"1", TypeId::kInteger},
    {"3000000000", TypeId::kBigint},
    {"-12345.6789", Type::numeric(20, 5)},
    {"1.5", TypeId::kReal},
    {"1e300", TypeId::kDouble},
    {"pg_class", TypeId::kText},
    {"\\x00ff", TypeId::kBytea},
    {"2024-02-29", TypeId::kDate},
    {"12:00", TypeId::kTime},
    {"2024-02-29 12:00", TypeId::kTimestampTz},
    {"1 year 1 day", TypeId::kInterval},
    {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", TypeId::kUuid},
    {"26", TypeId::kOid},
    {"{1,NULL,3}", Type::array_of(TypeId::kInteger)},
    {R"({a,"b \" c"})", Type::array_of(TypeId::kText)},
    {"{1.5,-2}", Type::array_of(Type::numeric(5, 1))},
    {"1 2", Type::array_of(TypeId::kSmallint, TypeId::kVector)},
};

template <typename Items>
const auto& any_of(const Items& items, Random& random) {
  return items[random() % std::size(items)];
}

void damage(std::string& bytes, size_t from, Random& random) {
  constexpr std::string_view kTelling{"\0\1\4\x7f\x80\xffQPBDECSH", 14};
  if (bytes.size() <= from) return;
  const size_t at = from + random() % (bytes.size() - from);
  switch (random() % 8) {
    case 0: bytes.erase(at, random() % 8); break;
    case 1: bytes.insert(at, bytes.substr(random() % bytes.size(), random() % 16)); break;
    case 2:
    case 3: bytes[at] = any_of(kTelling, random); break;
    case 4: bytes[at] = static_cast<char>(random()); break;
    default: bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
  }
}

void add_extended_query(std::string& out, Random& random) {
  const std::string_view statement = random() % 2 == 0 ? "" : "s";
  const std::string_view portal = random() % 2 == 0 ? "" : "p";
  const Sample& sample = any_of(kSamples, random);
  const bool is_binary = random() % 2 == 0;
  std::string argument(is_binary ? "" : sample.text);
  if (is_binary)
    sample.type.operations().to_binary(sample.type, cast(Value::text(sample.text), sample.type).stored(), argument);
  if (random() % 3 == 0) damage(argument, 0, random);
  Writer(out, 'P')
      .string(statement)
      .string(any_of(kStatements, random))
      .int16(1)
      .int32(random() % 4 == 0 ? 0 : wire::to_postgres(sample.type).oid);
  if (random() % 2 == 0) Writer(out, 'D').byte('S').string(statement);
  constexpr std::array kFormats{wire::Format::kText, wire::Format::kBinary, wire::Format::kColumnBatch};
  Writer(out, 'B')
      .string(portal)
      .string(statement)
      .int16(1)
      .int16(is_binary ? 1 : 0)
      .int16(1)
      .int32(argument.size())
      .bytes(argument)
      .int16(1)
      .int16(static_cast<uint16_t>(any_of(kFormats, random)));
  if (random() % 2 == 0) Writer(out, 'D').byte('P').string(portal);
  Writer(out, 'E').string(portal).int32(random() % 2);
  if (random() % 2 == 0) Writer(out, 'C').byte('S').string(statement).bytes("");
  if (random() % 2 == 0) Writer(out, 'C').byte('P').string(portal);
  Writer(out, random() % 4 == 0 ? 'H' : 'S').bytes("");
}

std::string conversation(bool with_password, Random& random) {
  std::string out;
  if (random() % 4 == 0) Writer(out, '\0').int32(random() % 2 == 0 ? wire::kSslRequest : wire::kGssRequest);
  if (random() % 32 == 0) Writer(out, '\0').int32(wire::kCancelRequest).int32(1).int32(2);
  Writer(out, '\0')
      .int32(wire::kProtocol3 + random() % 2)
      .string("user")
      .string("ada")
      .string("options")
      .string(R"(-c application_name=a\ b --pushdown=on)")
      .string("_pq_.x")
      .string("y")
      .byte('\0');
  const size_t startup_size = out.size();
  if (with_password) {
    constexpr std::string_view kFirst = "n,,n=,r=abcdefgh";
    Writer(out, 'p').string("SCRAM-SHA-256").int32(kFirst.size()).bytes(kFirst);
    Writer(out, 'p').bytes("c=biws,r=abcdefgh,p=AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=");
  }
  for (size_t count = 1 + random() % 4; count > 0; --count) {
    random() % 4 == 0 ? void(Writer(out, 'Q').string(any_of(kStatements, random))) : add_extended_query(out, random);
  }
  for (size_t count = random() % 4; count > 0; --count) damage(out, random() % 4 == 0 ? 0 : startup_size, random);
  return out;
}

struct Tally {
  size_t rows = 0;
  size_t errors = 0;
};

// Sends all, and then reads until the service hangs up. False for an answer that it must never give.
bool converse(const std::string& path, std::string_view bytes, bool with_password, Tally& tally) {
  const wire::Socket socket = wire::Socket::connect(path);
  send(socket.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  // A service that others share takes this for a vanished client, and may leave the rest unanswered.
  shutdown(socket.descriptor(), SHUT_WR);
  std::string answer;
  try {
    for (std::array<char, 4096> room{};;) {
      if (!wire::wait_readable(socket.descriptor(), std::chrono::minutes(2))) return false;
      answer.append(room.data(), wire::receive_some(socket.descriptor(), room));
    }
  } catch (const wire::ConnectionLost&) {
    // The end of the answer.
  }
  std::string_view rest = answer;
  // Encryption is refused with one bare N.
  while (rest.starts_with('N') && (rest.size() == 1 || rest[1] != '\0')) rest.remove_prefix(1);
  try {
    for (wire::Reader messages(rest); !rest.empty();) {
      const auto type = static_cast<wire::Reply>(messages.byte());
      const std::string_view body = messages.bytes(messages.int32() - sizeof(int32_t));
      rest.remove_prefix(1 + sizeof(int32_t) + body.size());
      if (type == wire::Reply::kReady && with_password) return false;
      if (type == wire::Reply::kDataRow || type == wire::Reply::kColumnBatch) ++tally.rows;
      if (type != wire::Reply::kError) continue;
      ++tally.errors;
      if (wire::read_error(wire::Reader(body)).state() == SqlState::kInternalError) return false;
    }
  } catch (const Error&) {
    return false;
  }
  return true;
}

class Server {
 public:
  Server(std::string path, bool with_password) : path_(std::move(path)) {
    const auto database = engine::open_database(std::nullopt, Settings{.tracing = Tracing::kTerse});
    if (with_password)
      static_cast<void>(engine::Session(database).execute(engine::parse("CREATE USER ada PASSWORD 'unknown'")));
    service_.emplace(database, wire::Socket::listen(path_), service::Limits{.message_size = kMegabyte},
                     service::Door{.is_private = !with_password});
    thread_ = std::jthread([this] { service_->run(std::array{stop_.first.descriptor()}); });
  }
  ~Server() {
    stop_.second.shut_down();
    std::filesystem::remove(path_);
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::pair<wire::Socket, wire::Socket> stop_ = wire::Socket::pair();
  std::optional<service::Service> service_;
  std::jthread thread_;
};

int fuzz(uint64_t seed, std::string_view extent, const std::string& folder) {
  const Server open(folder + "/open", false);
  const Server guarded(folder + "/guarded", true);
  Random random(seed);
  const size_t amount = std::stoull(std::string(extent));
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(amount);
  Tally tally;
  size_t runs = 0;
  for (; extent.ends_with('s') ? std::chrono::steady_clock::now() < end : runs < amount; ++runs) {
    const bool with_password = random() % 4 == 0;
    const std::string bytes = conversation(with_password, random);
    if (converse((with_password ? guarded : open).path(), bytes, with_password, tally)) continue;
    fmt::print("conversation {} got a wrong answer or none: {}\n", runs, to_text(Value::text(bytes, TypeId::kBytea)));
    return 1;
  }
  fmt::print("{} conversations, {} rows, {} errors\n", runs, tally.rows, tally.errors);
  return tally.rows > 0 && tally.errors > 0 ? 0 : 1;
}

}  // namespace
}  // namespace tenon

int main(int argc, char** argv) {
  std::string folder = "/tmp/tenon-fuzz-XXXXXX";  // a socket's path must be short
  if (argc != 3 || mkdtemp(folder.data()) == nullptr) return 2;
  int status = 0;
  tenon::DeepThread([&] { status = tenon::fuzz(std::stoull(argv[1]), argv[2], folder); }).join();
  std::filesystem::remove_all(folder);
  return status;
}
