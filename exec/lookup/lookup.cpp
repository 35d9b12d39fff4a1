// Probes a Lookup's cache. A row meets the rows of its hash in the source's order, or backwards for the last match.
#include "exec/lookup/lookup.h"

#include "exec/joiner/matcher.h"
#include "vector/cast.h"

namespace tenon::exec {
namespace {

using plan::MultipleMatch;

struct Lookup {
  JoinSpec spec;
  plan::LookupProperties properties;
  std::shared_ptr<LookupCache> cache;
};

// The rows of one output batch, and the pages that were read for them.
struct FoundRows final : MasterRows {
  explicit FoundRows(std::shared_ptr<LookupTable> table) : layout(table->layout()) {
    owners->push_back(std::move(table));
  }

  [[nodiscard]] Vector gather(size_t column, std::span<const MasterRef> rows) const override {
    return layout.gather(column, rows, owners);
  }

  const cache::RowLayout& layout;
  std::shared_ptr<std::vector<std::shared_ptr<const void>>> owners =
      std::make_shared<std::vector<std::shared_ptr<const void>>>();
  size_t read_bytes = 0;
};

class LookupStage final : public Stage {
 public:
  explicit LookupStage(Lookup& lookup)
      : lookup_(lookup),
        policy_(lookup.properties.on_multiple_match),
        matcher_(lookup.spec, 1),
        wants_one_(policy_ == MultipleMatch::kFirst || policy_ == MultipleMatch::kLast ||
                   (policy_ == MultipleMatch::kAll && matcher_.first_match_suffices())) {}

  Step push(Task& task, const Batch& input, Batch& output) override {
    if (!has_table(task)) return Step::kBlocked;
    if (!std::exchange(started_, true)) start_batch(input);
    if (next_row_ == input.size && open_.empty()) {
      output = matcher_.settle_detail(input, all_rows(input.size), states_.data());
      started_ = false;
      return Step::kNeedInput;
    }
    FoundRows found(table_);
    try {
      collect_pairs(input, found);
    } catch (const Error& error) {
      if (error.state() != SqlState::kDataCorrupted || !lookup_.cache->replace_damaged(*table_, error)) throw;
      damage_ = error;
    }
    output = join_pairs(input, found);
    if (wants_one_) std::erase_if(open_, [&](const Cursor& cursor) { return (states_[cursor.row] & kMatched) != 0; });
    return Step::kMoreOutput;
  }

  // A persistent cache is built even for no rows.
  Step finish(Task& task, Batch& /*output*/) override { return has_table(task) ? Step::kDone : Step::kBlocked; }

 private:
  // Where a row is among the rows of its hash.
  struct Cursor {
    uint32_t row;
    LookupTable::PageRange pages;  // not yet met
    const LookupPage* page = nullptr;
    std::shared_ptr<const LookupPage> owner;  // unless the table holds the page
    std::span<const uint64_t> entries;        // of the page, not yet met
  };

  bool has_table(Task& task) {
    if (table_ && !damage_) return true;
    std::shared_ptr<LookupTable> table = lookup_.cache->get(task);
    if (!table) return false;
    // A row that is among its matches can go on only if they are where they were.
    if (!open_.empty() && !table->has_same_pages(*table_)) {
      throw Error(*damage_).hint("The cache has been rebuilt. Run the statement again.");
    }
    table_ = std::move(table);
    damage_.reset();
    return true;
  }

  void start_batch(const Batch& input) {
    hashes_ = lookup_hashes(std::span(input.columns).first(lookup_.spec.key_count()), input.size);
    std::fill_n(states_.begin(), input.size, 0);
    next_row_ = 0;
  }

  [[nodiscard]] bool has_null_key(const Batch& input, uint32_t row) const {
    for (size_t key = 0; key < lookup_.spec.key_count(); ++key) {
      if (input.columns[key].is_null(row) && !lookup_.spec.null_safe[key]) return true;
    }
    return false;
  }

  // False at the end. It changes nothing that it could not go on from, if a page is damaged.
  bool find_entries(Cursor& cursor, FoundRows& found) {
    const bool backwards = policy_ == MultipleMatch::kLast;
    while (cursor.entries.empty() && cursor.pages.begin < cursor.pages.end) {
      const size_t number = backwards ? cursor.pages.end - 1 : cursor.pages.begin;
      const LookupPage* resident = table_->resident(number);
      cursor.owner = resident != nullptr ? nullptr : table_->read(number);
      cursor.page = resident != nullptr ? resident : cursor.owner.get();
      if (cursor.owner) found.read_bytes += cursor.page->bytes().size();
      cursor.entries = cursor.page->find(hashes_.data<uint64_t>()[cursor.row]);
      backwards ? --cursor.pages.end : ++cursor.pages.begin;
    }
    return !cursor.entries.empty();
  }

  void collect_pairs(const Batch& input, FoundRows& found) {
    const size_t most_read_bytes = std::min(MemoryBudget::limit() / 64, kMegabyte);
    for (const bool refills = open_.empty(); refills && next_row_ < input.size && found.read_bytes < most_read_bytes;
         ++next_row_) {
      if (has_null_key(input, next_row_)) continue;
      Cursor cursor{next_row_, table_->find(hashes_.data<uint64_t>()[next_row_])};
      if (find_entries(cursor, found)) open_.push_back(std::move(cursor));
    }
    // A row that needs one match tries one at first. The others share the batch.
    const size_t each = wants_one_ && matcher_.keys_decide() ? 1 : kBatchRows / std::max<size_t>(open_.size(), 1);
    for (Cursor& cursor : open_) {
      if (!find_entries(cursor, found)) continue;
      if (cursor.owner) found.owners->push_back(cursor.owner);
      for (size_t taken = 0; taken < each && !cursor.entries.empty(); ++taken) {
        const bool backwards = policy_ == MultipleMatch::kLast;
        pairs_.add(cursor.row, cursor.page->row(backwards ? cursor.entries.back() : cursor.entries.front()));
        cursor.entries = cursor.entries.subspan(backwards ? 0 : 1, cursor.entries.size() - 1);
      }
    }
    std::erase_if(
        open_, [](const Cursor& cursor) { return cursor.entries.empty() && cursor.pages.begin == cursor.pages.end; });
  }

  Batch join_pairs(const Batch& input, const FoundRows& found) {
    if (pairs_.size() == 0) return {};
    std::vector<Vector> keys;
    for (size_t key = 0; key < lookup_.spec.key_count(); ++key)
      keys.push_back(input.columns[key].take(pairs_.detail()));
    const Rows all = all_rows(pairs_.size());
    Selection equal(all.begin(), all.end());
    Selection unequal;
    found.layout.match(keys, pairs_.master().data(), equal, unequal);
    pairs_.keep(equal);
    matcher_.filter(pairs_, input, found);
    if (policy_ != MultipleMatch::kAll) keep_one_match(input);
    return matcher_.take(pairs_, input, states_.data(), found);
  }

  void keep_one_match(const Batch& input) {
    Selection kept;
    for (uint32_t i = 0; i < pairs_.size(); ++i) {
      const uint32_t row = pairs_.detail()[i];
      if (std::exchange(states_[row], kMatched) != kMatched) {
        kept.push_back(i);
      } else if (policy_ == MultipleMatch::kError) {
        std::string key;
        for (size_t k = 0; k < lookup_.spec.key_count(); ++k) {
          key += k == 0 ? "" : ", ";
          input.columns[k].is_null(row) ? void(key += "NULL") : append_text(key, input.columns[k], row);
        }
        throw Error(SqlState::kCardinalityViolation, "{} found more than one match", lookup_.properties.hint)
            .detail("The key is ({}).", key)
            .hint("Remove the duplicates, or set on_multiple_match to all, first or last.");
      }
    }
    pairs_.keep(kept);
  }

  Lookup& lookup_;
  MultipleMatch policy_;
  Matcher matcher_;
  bool wants_one_;
  std::shared_ptr<LookupTable> table_;

  std::optional<Error> damage_;

  bool started_ = false;
  Vector hashes_;
  std::array<uint8_t, kBatchRows> states_;
  uint32_t next_row_ = 0;
  std::vector<Cursor> open_;
  Pairs pairs_;
};

}  // namespace

std::unique_ptr<Operator> make_lookup(JoinSpec spec, plan::LookupProperties properties,
                                      std::shared_ptr<LookupCache> cache) {
  return make_operator<LookupStage>(
      std::make_shared<Lookup>(Lookup{std::move(spec), std::move(properties), std::move(cache)}));
}

}  // namespace tenon::exec
