// Damages sample files at random and reads them. A reader may refuse one, but not crash, hang or break an invariant.
// Usage: fuzz_reader SEED RUNS|SECONDSs SAMPLE...
// The seconds are those of the processor. The file being read is fuzzed-SAMPLE in the working directory.
#include <fmt/core.h>

#include <ctime>
#include <fstream>
#include <numeric>
#include <random>

#include <minizip/unzip.h>
#include <minizip/zip.h>
#include "connectors/registry.h"
#include "core/parse.h"
#include "vector/cast.h"

namespace tenon {
namespace {

void damage(std::string& bytes, std::mt19937_64& random) {
  constexpr std::string_view kTelling{"\0\1\x7f\x80\xff\"\n\r,;.-9\t\\{}[]:/#($% ", 26};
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

// Damage to the zip file itself would rarely get past its checksums.
void write_with_damaged_part(const std::string& sample, const std::string& path, std::mt19937_64& random) {
  unzFile from = unzOpen(sample.c_str());
  zipFile to = zipOpen(path.c_str(), APPEND_STATUS_CREATE);
  for (int status = unzGoToFirstFile(from); status == UNZ_OK; status = unzGoToNextFile(from)) {
    std::array<char, 256> name{};
    unz_file_info info{};
    unzGetCurrentFileInfo(from, &info, name.data(), name.size() - 1, nullptr, 0, nullptr, 0);
    std::string bytes(info.uncompressed_size, '\0');
    unzOpenCurrentFile(from);
    unzReadCurrentFile(from, bytes.data(), bytes.size());
    unzCloseCurrentFile(from);
    const bool is_sheet = std::string_view(name.data()).starts_with("xl/worksheets/sheet");
    if (is_sheet || random() % 16 == 0) damage(bytes, random);
    // Another digit keeps the XML whole, and changes an address, a style or a value.
    for (char& c : bytes)
      c = is_sheet && is_digit(c) && random() % 512 == 0 ? static_cast<char>('0' + random() % 10) : c;
    zipOpenNewFileInZip(to, name.data(), nullptr, nullptr, 0, nullptr, 0, nullptr, 0, 0);
    zipWriteInFileInZip(to, bytes.data(), bytes.size());
    zipCloseFileInZip(to);
  }
  zipClose(to, nullptr);
  unzClose(from);
}

void write_damaged(const std::filesystem::path& sample, const std::string& path, std::mt19937_64& random) {
  std::filesystem::remove(path);
  if (sample.extension() == ".xlsx" && random() % 8 > 0) return write_with_damaged_part(sample, path, random);
  std::ifstream input(sample);
  std::string bytes(std::istreambuf_iterator<char>(input), {});
  for (size_t count = 1 + random() % 4; count > 0 && !bytes.empty(); --count) damage(bytes, random);
  std::ofstream(path) << bytes;
}

void read_all(const std::string& path, std::mt19937_64& random) {
  constexpr size_t kMostRows = 20'000;  // a few bytes can claim any number
  connectors::Options options{{"path", path}};
  if (path.ends_with(".fixed")) options.emplace("widths", "8, 12, 12");
  const auto table = connectors::find_wrapper("files").open({"t", {}, options}, {});
  if (random() % 4 == 0) static_cast<void>(table->findings());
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
  size_t runs = 0;
  size_t refused = 0;
  for (; is_timed ? static_cast<size_t>(std::clock() / CLOCKS_PER_SEC) < amount : runs < amount; ++runs) {
    const std::filesystem::path sample = arguments[2 + random() % (arguments.size() - 2)];
    const std::string path = "fuzzed-" + sample.filename().native();
    write_damaged(sample, path, random);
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
