// Damages sample files at random and reads them. A reader may refuse one, but not crash, hang or break an invariant.
// Usage: fuzz_reader SEED RUNS|SECONDSs SAMPLE...    The file being read is fuzzed.EXTENSION in the working directory.
#include <fmt/core.h>

#include <fstream>
#include <numeric>
#include <random>

#include "connectors/registry.h"
#include "vector/cast.h"

namespace tenon {
namespace {

void damage(std::string& bytes, std::mt19937_64& random) {
  constexpr std::string_view kTelling{"\0\1\x7f\x80\xff\"\n\r,;.-9", 13};
  // A Parquet file's metadata lies at its end.
  const size_t span = random() % 2 == 0 ? bytes.size() : std::min<size_t>(bytes.size(), 1024);
  const size_t at = bytes.size() - 1 - random() % span;
  switch (random() % 8) {
    case 0: bytes.erase(at, random() % std::min<size_t>(bytes.size(), 16)); break;
    case 1: bytes.insert(at, bytes.substr(random() % bytes.size(), random() % 64)); break;
    case 2:
    case 3: bytes[at] = kTelling[random() % kTelling.size()]; break;
    case 4: bytes[at] = static_cast<char>(random()); break;
    default: bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
  }
}

void read_all(const std::string& path, std::mt19937_64& random) {
  constexpr size_t kMostRows = 20'000;  // a few bytes can claim any number
  const auto table = connectors::find_wrapper("files").open({"t", {}, {{"path", path}}}, {});
  connectors::ScanRequest request{std::vector<size_t>(table->describe().columns.size())};
  std::iota(request.columns.begin(), request.columns.end(), 0);
  const auto memory = std::make_shared<MemoryAccount>("the test");
  const auto scan = table->scan(request, *memory);
  const auto reader = scan->make_reader();
  std::string text;
  for (size_t rows = 0; rows < kMostRows && reader->next_morsel();) {
    for (size_t size = 0; rows < kMostRows && (size = reader->next_rows()) > 0; rows += size) {
      for (const size_t column : request.columns) {
        if (random() % 8 == 0) continue;
        const Vector values =
            reader->column(column, random() % 4 == 0 ? std::optional(all_rows(size).last(size / 2)) : std::nullopt);
        for (size_t row = 0; row < values.size(); ++row, text.clear()) {
          if (!values.is_null(row)) append_text(text, values, row);
        }
      }
    }
  }
}

int fuzz(std::span<char*> arguments) {
  MemoryBudget::set_limit(256 * kMegabyte);
  std::mt19937_64 random(std::stoull(arguments[0]));
  const size_t amount = std::stoull(arguments[1]);
  const bool is_timed = std::string_view(arguments[1]).ends_with('s');
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(amount);
  size_t runs = 0;
  size_t refused = 0;
  for (; is_timed ? std::chrono::steady_clock::now() < end : runs < amount; ++runs) {
    const std::filesystem::path sample = arguments[2 + random() % (arguments.size() - 2)];
    std::ifstream input(sample);
    std::string bytes(std::istreambuf_iterator<char>(input), {});
    for (size_t count = 1 + random() % 4; count > 0; --count) damage(bytes, random);
    const std::string path = "fuzzed" + sample.extension().native();
    std::filesystem::remove(path);
    std::ofstream(path) << bytes;
    try {
      read_all(path, random);
    } catch (const Error& error) {
      if (error.state() == SqlState::kInternalError) throw;
      ++refused;
    }
  }
  fmt::print("{} files, {} refused\n", runs, refused);
  return refused > 0 && refused < runs ? 0 : 1;
}

}  // namespace
}  // namespace tenon

int main(int argc, char** argv) { return argc > 3 ? tenon::fuzz(std::span(argv, argc).subspan(1)) : 2; }
