#include "engine/tables/sequences.h"

#include "core/random_id.h"
#include "engine/definitions.h"
#include "sql/bind/scope.h"

namespace tenon::engine {
namespace {

using CounterState = storage::Counter::State;

std::pair<int64_t, int64_t> range_of(TypeId type) {
  if (type == TypeId::kSmallint) return {INT16_MIN, INT16_MAX};
  return type == TypeId::kInteger ? std::pair<int64_t, int64_t>(INT32_MIN, INT32_MAX) : std::pair(INT64_MIN, INT64_MAX);
}

void require_sequence(const Located& found) {
  if (found.relation->sequence() == nullptr)
    throw Error(SqlState::kWrongObjectType, "\"{}\" is not a sequence", found.name.name);
}

catalog::Sequence::Options changed_options(const catalog::Sequence* before, const sql::SequenceOptions& given) {
  const auto bad = [](const std::string& message) { return Error(SqlState::kInvalidParameterValue, "{}", message); };
  catalog::Sequence::Options options = before != nullptr ? before->options : catalog::Sequence::Options();
  const auto [old_least, old_greatest] = range_of(options.type);
  options.type = given.type.value_or(options.type);
  const auto [least, greatest] = range_of(options.type);
  if (given.increment) options.increment = **given.increment;
  if (options.increment == 0) throw bad("INCREMENT must not be zero");
  const bool rises = options.increment > 0;
  if (given.least || before == nullptr || (given.type && options.least == old_least))
    options.least =
        given.least.value_or(std::nullopt).value_or(rises && (given.least || before == nullptr) ? 1 : least);
  if (given.greatest || before == nullptr || (given.type && options.greatest == old_greatest))
    options.greatest =
        given.greatest.value_or(std::nullopt).value_or(rises || !(given.greatest || before == nullptr) ? greatest : -1);
  if (given.start || before == nullptr)
    options.start = given.start.value_or(std::nullopt).value_or(rises ? options.least : options.greatest);
  options.cycles = given.cycles.value_or(options.cycles);
  if (options.least < least || options.greatest > greatest)
    throw bad(
        fmt::format("MINVALUE or MAXVALUE is out of range for sequence data type {}", Type(options.type).base_name()));
  if (options.least >= options.greatest)
    throw bad(fmt::format("MINVALUE ({}) must be less than MAXVALUE ({})", options.least, options.greatest));
  return options;
}

void advance(CounterState& state, const catalog::Sequence::Options& options, const std::string& name) {
  if (!std::exchange(state.is_called, true)) return;
  const bool rises = options.increment > 0;
  if (int64_t next = 0; !__builtin_add_overflow(state.last, options.increment, &next) && next >= options.least &&
                        next <= options.greatest) {
    state.last = next;
  } else if (options.cycles) {
    state.last = rises ? options.least : options.greatest;
  } else {
    throw Error(SqlState::kSequenceLimitExceeded, "nextval: reached {} value of sequence \"{}\" ({})",
                rises ? "maximum" : "minimum", name, rises ? options.greatest : options.least);
  }
}

struct SequenceCall {
  std::string name;
  catalog::Sequence sequence;
  std::shared_ptr<UsedSequences> used;

  [[nodiscard]] Vector next(const expression::Call& call) const {
    Vector values(TypeId::kBigint, call.size);
    if (call.size == 0) return values;
    const std::span numbers(values.mutable_data<int64_t>(), call.size);
    sequence.counter->change([&](CounterState& state) {
      for (int64_t& number : numbers) {
        advance(state, sequence.options, name);
        number = state.last;
      }
    });
    used->note_change(sequence.counter, numbers.back(), true);
    return values;
  }

  [[nodiscard]] Vector current(const expression::Call& call) const {
    if (const std::optional<int64_t> value = used->current_value(sequence.counter->id()))
      return Vector::constant(Value::bigint(*value), call.size);
    throw Error(SqlState::kObjectNotInPrerequisiteState,
                "currval of sequence \"{}\" is not yet defined in this session", name);
  }

  [[nodiscard]] Vector set(const expression::Call& call) const {
    for (size_t row = 0; row < call.size; ++row) {
      if (call.args[0].is_null(row) || call.args.back().is_null(row)) continue;
      const int64_t value = call.args[0].data<int64_t>()[row];
      const bool is_called = call.args.size() == 1 || call.args[1].data<uint8_t>()[row] != 0;
      if (value < sequence.options.least || value > sequence.options.greatest) {
        throw Error(SqlState::kNumericValueOutOfRange, "setval: value {} is out of bounds for sequence \"{}\" ({}..{})",
                    value, name, sequence.options.least, sequence.options.greatest);
      }
      sequence.counter->change([&](CounterState& state) { state = {state.changes, value, is_called}; });
      used->note_change(sequence.counter, is_called ? std::optional(value) : std::nullopt, false);
    }
    return call.args[0].with_nulls_of(call.args.back());
  }
};

void set_owning_column(NameLookup& names, const Located& own, catalog::Sequence& sequence,
                       std::vector<std::string> parts) {
  sequence.table = {};
  sequence.column.clear();
  if (parts.empty()) return;
  const size_t count = parts.size();
  const Located table =
      names.locate({count > 2 ? parts[count - 3] : "", parts[count - 2]}, names.session().settings.search_path);
  // tenon apply may add a serial column to a table that has its owner already.
  if (names.session().is_applying && table.table() != nullptr) sequence.owner = table.relation->owner();
  if (table.table() == nullptr || table.name.schema != own.name.schema || table.relation->owner() != sequence.owner)
    throw Error(SqlState::kObjectNotInPrerequisiteState,
                "sequence must have the schema and the owner of the table it is linked to");
  const std::vector<size_t> found = sql::matching(table.table()->columns, parts.back());
  if (found.size() != 1)
    throw Error(SqlState::kUndefinedColumn, "column \"{}\" of relation \"{}\" does not exist", parts.back(),
                table.name.name);
  sequence.table = table.name;
  sequence.column = table.table()->columns[found[0]].name;
}

}  // namespace

catalog::Sequence make_sequence(NameLookup& names, const catalog::Sequence* before, const sql::SequenceOptions& options,
                                bool is_temporary) {
  catalog::Sequence sequence =
      before != nullptr ? *before : catalog::Sequence{.owner = owner_of_new(names, is_temporary)};
  sequence.options = changed_options(before, options);
  const bool restarts = before == nullptr || options.restart;
  const int64_t last = restarts ? options.restart.value_or(std::nullopt).value_or(sequence.options.start)
                                : before->counter->current_state().last;
  for (const int64_t value : {sequence.options.start, last}) {
    if (value >= sequence.options.least && value <= sequence.options.greatest) continue;
    throw Error(SqlState::kInvalidParameterValue,
                "the sequence's value ({}) must lie between MINVALUE ({}) and MAXVALUE ({})", value,
                sequence.options.least, sequence.options.greatest);
  }
  if (restarts) {
    sequence.counter = std::make_shared<storage::Counter>(random_id(), CounterState{.last = last},
                                                          is_temporary ? nullptr : names.catalog().folder());
  }
  return sequence;
}

std::vector<Located> sequences_of(NameLookup& names, const catalog::RelationName& table) {
  std::vector<Located> sequences = names.readers_of(table);
  std::erase_if(sequences, [](const Located& reader) { return reader.relation->sequence() == nullptr; });
  return sequences;
}

std::string define(NameLookup& names, const sql::DefineSequence& request) {
  const char* tag = request.creates ? "CREATE SEQUENCE" : "ALTER SEQUENCE";
  if (!request.options.name.empty()) throw Error(SqlState::kSyntaxError, "invalid sequence option SEQUENCE NAME");
  std::optional<Located> own;
  if (request.creates) {
    own = place_new_relation(names, request.name, request.temporary, request.may_skip);
  } else if ((own = locate_to_alter(names, request.name, request.may_skip))) {
    require_sequence(*own);
  }
  if (!own) return tag;
  catalog::Sequence sequence =
      make_sequence(names, request.creates ? nullptr : own->relation->sequence(), request.options, own->is_temporary);
  if (request.options.owned_by) set_owning_column(names, *own, sequence, *request.options.owned_by);
  names.change(own->is_temporary, [&](catalog::Contents& contents) {
    contents.put({own->name, sequence});
    if (request.creates) catalog::grant_defaults(contents, own->name);
  });
  return tag;
}

sql::FoundSequence NameLookup::find_sequence(std::string_view function, const sql::QualifiedName& name,
                                             const std::vector<std::string>& search_path, const catalog::View* within,
                                             const catalog::StoredExpression* expression) {
  using enum catalog::Privilege;
  // Only what a definition named when it was made counts, so that nobody can put another sequence in its place.
  const bool is_pinned = expression != nullptr && !expression->sequences.empty();
  std::optional<Located> found;
  for (size_t i = 0; is_pinned && i < expression->sequences.size(); ++i) {
    const catalog::RelationName& read = expression->sequences[i];
    if (!found && equal_ignoring_case(read.name, name.name) &&
        (name.schema.empty() || equal_ignoring_case(read.schema, name.schema)))
      found = exactly(read);
  }
  if (const catalog::Relation* read = !found && within != nullptr ? find_read_by(*within, name) : nullptr)
    found = {read->name, read};
  if (!found) found = locate(name, search_path);
  require_sequence(*found);
  const catalog::Relation& relation = *found->relation;
  // As in PostgreSQL, a view lends its owner's rights to no function.
  const catalog::Sequence& sequence = *relation.sequence();
  const catalog::Relation* table = contents_of(*found).find(sequence.table);
  const bool is_identity = table != nullptr && std::ranges::any_of(table->table()->defaults, [&](const auto& given) {
                             return given.is_identity() && expression != nullptr && given.value == *expression;
                           });
  if (!found->is_temporary && !(is_pinned && (is_identity || is_trusted_)) &&
      (function == "setval" || !rights().may(relation, kUsage)))
    rights().require(relation, function == "currval" ? kSelect : kUpdate);
  const SequenceCall call{relation.name.name, *relation.sequence(), session_.sequences};
  const bool is_refused = function != "currval" && !found->is_temporary && session_.settings.transaction_read_only;
  const auto member = function == "nextval" ? &SequenceCall::next
                                            : (function == "setval" ? &SequenceCall::set : &SequenceCall::current);
  return {relation.name, [=](const expression::Call& arguments) {
            if (is_refused)
              throw Error(SqlState::kReadOnlyTransaction, "cannot change a sequence in a read-only transaction");
            return (call.*member)(arguments);
          }};
}

}  // namespace tenon::engine
