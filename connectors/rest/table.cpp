#include "connectors/rest/table.h"

#include <set>
#include <utility>

#include "connectors/rest/filters.h"
#include "formats/json/reader.h"
#include "source/read_rows.h"
#include "source/source_names.h"
#include "types/json/strings.h"

namespace tenon::connectors::rest {
namespace {

// What a table shares with those that correct it.
class Listings {
 public:
  Listings(Resource given, const TableDefinition& definition)
      : resource(std::make_shared<Resource>(std::move(given))),
        name(definition.name),
        options(text::parse_options(definition.table_options)) {
    options.keeps_sample = false;
  }

  [[nodiscard]] Listing& at(const std::string& url) {
    const std::scoped_lock lock(mutex_);
    return by_url_.try_emplace(url, resource, url).first->second;
  }
  [[nodiscard]] Listing& unfiltered() { return at(resource->request.url); }
  [[nodiscard]] std::vector<Listing*> all() {
    const std::scoped_lock lock(mutex_);
    std::vector<Listing*> listings;
    for (auto& [url, listing] : by_url_) listings.push_back(&listing);
    return listings;
  }

  [[nodiscard]] std::shared_ptr<ScratchFile> new_file(const std::string& shown) const {
    return std::make_shared<ScratchFile>(FileName{"", shown}, resource->caller);
  }
  // With no `declared` columns, it has types that hold every value.
  [[nodiscard]] std::shared_ptr<const Table> read(ScratchFile& lines, const text::TextOptions& parsed,
                                                  const std::vector<Column>& declared) const {
    Caller caller = resource->caller;
    caller.takes_guessed_columns = false;
    const std::shared_ptr<const Table> table = json::open_lines({lines.finish(), {}, parsed, declared, caller});
    return declared.empty() ? checked_whole(table, *caller.cancellation) : table;
  }

  const std::shared_ptr<const Resource> resource;
  const std::string name;
  text::TextOptions options;

 private:
  std::mutex mutex_;
  std::map<std::string, Listing> by_url_;
};

// The columns of all the pages that have been fetched.
struct Inference {
  std::shared_ptr<const Table> records;
  std::set<const Listing*> whole;  // those that have no further page
};

Inference infer(Listings& listings) {
  Inference inference;
  const std::shared_ptr<ScratchFile> lines = listings.new_file(listings.name);
  for (const Listing* listing : listings.all()) {
    if (listing->is_whole()) inference.whole.insert(listing);
    const std::vector<Listing::Page> pages = listing->fetched_pages();
    if (!pages.empty()) listing->copy({pages.front().begin, pages.back().end}, *lines);
  }
  inference.records = listings.read(*lines, listings.options, {});
  return inference;
}

// Whether a column surely keeps its type once it has the values of a page's too.
bool holds(const TableFacts& table, size_t column, const TableFacts& page, size_t own) {
  const TypeId type = table.columns[column].type.id;
  const ColumnTraits& traits = table.traits[column];
  if (!traits.is_inferred || page.traits[own].is_untyped || type == TypeId::kJson) return true;
  if (traits.is_untyped || (traits.holds_only_numbers && !page.traits[own].holds_only_numbers)) return false;
  const TypeId found = page.columns[own].type.id;
  return found == type || (type == TypeId::kText && found != TypeId::kJson);
}

class RestTable final : public Table {
 public:
  RestTable(std::shared_ptr<Listings> listings, std::vector<Column> declared)
      : listings_(std::move(listings)), facts_{std::move(declared), kUnknownRows} {
    filters_ = {*listings_->resource, facts_.columns};
  }

  RestTable(std::shared_ptr<Listings> listings, Inference inference)
      : listings_(std::move(listings)), inferred_(std::move(inference.records)), checked_(std::move(inference.whole)) {
    const Resource& resource = *listings_->resource;
    facts_ = inferred_->describe();
    // A server may have records that it gives only when it is sent a filter.
    if (facts_.takes_any_column && !resource.endpoint.parameters.empty()) {
      throw Error(SqlState::kBadFileFormat, "{} has no record to tell its columns from", resource.shown)
          .hint("Declare them in CREATE FOREIGN TABLE.");
    }
    filters_ = {resource, facts_.columns};
    const bool is_whole = checked_.contains(&listings_->unfiltered());
    if (!is_whole) facts_.estimated_rows = std::max(facts_.estimated_rows, kUnknownRows);
    if (!is_whole || !resource.endpoint.parameters.empty()) sampled_bytes = 1;
  }

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] Vector sample(size_t /*column*/) const override { return {}; }
  [[nodiscard]] Support support(const Filter& filter) const override {
    return filters_.can_send(filter) ? Support::kLoose : Support::kNone;
  }
  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override;

  // It makes a query hold back its first rows, so that it can still start again.
  [[nodiscard]] bool may_hold_totals() const override { return sampled_bytes > 0; }
  // A query that has ended is right for the pages that it has read, so only one that goes on needs the rest checked.
  [[nodiscard]] uint64_t unchecked_bytes(std::span<const size_t> /*columns*/) const override {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(open_scans_, [&](const auto& scans) {
      return inferred_ && scans.second > 0 && !checked_.contains(scans.first);
    });
  }

  void check_types(std::span<const size_t> /*columns*/, const Cancellation& /*cancellation*/) const override {
    const std::vector<Listing*> unchecked = unchecked_listings();
    if (unchecked.empty()) return;
    for (Listing* listing : unchecked) static_cast<void>(listing->page(SIZE_MAX));
    const auto wider = std::make_shared<RestTable>(listings_, infer(*listings_));
    const std::scoped_lock lock(mutex_);
    if (has_met_misfit_ || wider->facts_.columns != facts_.columns || wider->facts_.traits != facts_.traits) {
      corrected_ = wider;
    } else {
      checked_ = wider->checked_;
    }
  }

  [[nodiscard]] std::shared_ptr<const Table> corrected() const override {
    const std::scoped_lock lock(mutex_);
    return corrected_;
  }
  [[nodiscard]] std::string reason_for_type(size_t column) const override {
    return inferred_ ? inferred_->reason_for_type(column) : "";
  }

  // Those that have been scanned, or else the one without a filter.
  [[nodiscard]] std::vector<Listing*> unchecked_listings() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Listing*> found;
    if (!inferred_ || corrected_) return found;
    for (const auto& [listing, count] : open_scans_) found.push_back(listing);
    if (found.empty()) found.push_back(&listings_->unfiltered());
    std::erase_if(found, [&](const Listing* listing) { return checked_.contains(listing); });
    return found;
  }

  void count_scans(Listing& listing, int added) const {
    const std::scoped_lock lock(mutex_);
    open_scans_[&listing] += added;
  }

  // After the page's records it may give one more row.
  [[nodiscard]] RowSource read_page(const Listing& listing, size_t number, const Listing::Page& page,
                                    const std::vector<size_t>& columns) const {
    const std::shared_ptr<ScratchFile> lines =
        listings_->new_file(fmt::format("{}, page {}", listings_->name, number + 1));
    listing.copy(page, *lines);
    text::TextOptions options = listings_->options;
    if (inferred_) {
      if (!is_checked(listing) && !fits(*lines, columns)) report_misfit(listing, number);
      // A column whose key this page lacks would otherwise take a key in other letter case.
      lines->append(record_of_nulls());
      options.types.clear();
    }
    return read_rows(listings_->read(*lines, options, facts_.columns), columns);
  }

 private:
  static constexpr double kUnknownRows = 100'000;

  [[nodiscard]] bool is_checked(const Listing& listing) const {
    const std::scoped_lock lock(mutex_);
    return checked_.contains(&listing);
  }

  [[nodiscard]] bool fits(ScratchFile& lines, const std::vector<size_t>& columns) const {
    text::TextOptions options = listings_->options;
    options.is_one_of_many = true;
    const std::shared_ptr<const Table> table = listings_->read(lines, options, {});
    const TableFacts& page = table->describe();
    for (size_t own = 0; own < page.columns.size(); ++own) {
      const size_t column =
          std::ranges::find(facts_.columns, page.columns[own].name, &Column::name) - facts_.columns.begin();
      // A new key matters only to a query that may want them all.
      if (column == facts_.columns.size()
              ? columns.size() >= facts_.columns.size()
              : std::ranges::count(columns, column) > 0 && !holds(facts_, column, page, own))
        return false;
    }
    return true;
  }

  void report_misfit(const Listing& listing, size_t number) const {
    const std::scoped_lock lock(mutex_);
    if (checked_.contains(&listing)) return;
    has_met_misfit_ = true;
    throw Error(SqlState::kBadFileFormat, "page {} of {} has other keys or types than its first records", number + 1,
                listings_->resource->shown)
        .detail("{}", kTypeWasInferred)
        .hint("Declare the columns in CREATE FOREIGN TABLE.");
  }

  [[nodiscard]] std::string record_of_nulls() const {
    std::string line = "{";
    for (const Column& column : facts_.columns) {
      append_json_string(line, column.name);
      line += ":null,";
    }
    if (line.ends_with(',')) line.pop_back();
    return line + "}\n";
  }

  std::shared_ptr<Listings> listings_;
  std::shared_ptr<const Table> inferred_;  // null where the columns are declared
  TableFacts facts_;
  SentFilters filters_;
  mutable std::mutex mutex_;
  mutable std::set<const Listing*> checked_;  // whose every record fits
  mutable std::map<Listing*, int> open_scans_;
  mutable bool has_met_misfit_ = false;
  mutable std::shared_ptr<const Table> corrected_;
};

// Each page is a morsel. They come one after another, since each tells where the next is.
class PageReader final : public Reader {
 public:
  PageReader(const RestTable& table, Listing& listing, std::vector<size_t> columns)
      : table_(table), listing_(listing), columns_(std::move(columns)) {
    table_.count_scans(listing_, 1);
  }
  ~PageReader() override {
    listing_.pause();
    table_.count_scans(listing_, -1);
  }
  PageReader(const PageReader&) = delete;
  PageReader& operator=(const PageReader&) = delete;

  [[nodiscard]] bool is_ready(const Sleep& sleep) override { return listing_.is_ready(next_page_, sleep); }

  [[nodiscard]] std::optional<uint64_t> next_morsel() override {
    rows_ = nullptr;
    const std::optional<Listing::Page> page = listing_.page(next_page_);
    if (!page) return std::nullopt;
    rows_left_ = page->records;
    if (rows_left_ > 0 && (!columns_.empty() || table_.describe().columns.empty()))
      rows_ = table_.read_page(listing_, next_page_, *page, columns_);
    return next_page_++;
  }

  [[nodiscard]] size_t next_rows() override {
    if (rows_left_ == 0) return 0;
    std::optional<Batch> batch = rows_ ? rows_() : Batch{.size = kBatchRows};
    TENON_CHECK(batch.has_value());
    batch_ = batch->size > rows_left_ ? batch->take(all_rows(rows_left_)) : *std::move(batch);
    rows_left_ -= batch_.size;
    return batch_.size;
  }

  [[nodiscard]] Vector column(size_t position, std::optional<Rows> rows) override {
    return rows ? batch_.columns[position].take(*rows) : batch_.columns[position];
  }

 private:
  const RestTable& table_;
  Listing& listing_;
  std::vector<size_t> columns_;
  size_t next_page_ = 0;
  RowSource rows_;  // null where the rows are only counted
  uint64_t rows_left_ = 0;
  Batch batch_;
};

class PageScan final : public Scan {
 public:
  PageScan(const RestTable& table, Listing& listing, std::vector<size_t> columns)
      : table_(table), listing_(listing), columns_(std::move(columns)) {}

  [[nodiscard]] size_t useful_readers() const override { return 1; }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override {
    TENON_CHECK(!std::exchange(has_reader_, true));
    return std::make_unique<PageReader>(table_, listing_, columns_);
  }

 private:
  const RestTable& table_;
  Listing& listing_;
  std::vector<size_t> columns_;
  bool has_reader_ = false;
};

std::unique_ptr<Scan> RestTable::scan(const ScanRequest& request, MemoryAccount& /*memory*/) const {
  Listing& listing = listings_->at(filters_.added_to(listings_->resource->request.url, request.filters));
  return std::make_unique<PageScan>(*this, listing, request.columns);
}

}  // namespace

std::shared_ptr<const Table> open_table(Resource resource, const TableDefinition& definition) {
  const auto listings = std::make_shared<Listings>(std::move(resource), definition);
  if (!definition.columns.empty()) return std::make_shared<RestTable>(listings, definition.columns);
  for (size_t number = 0;; ++number) {
    const std::optional<Listing::Page> page = listings->unfiltered().page(number);
    if (!page || page->records > 0) return std::make_shared<RestTable>(listings, infer(*listings));
  }
}

bool may_gain_columns(const Table& table) {
  const auto* own = dynamic_cast<const RestTable*>(&table);
  return own != nullptr && !own->unchecked_listings().empty();
}

}  // namespace tenon::connectors::rest
