// How long each function of the registry runs on after statement_timeout, given its largest arguments.
// Usage: bench_cancel [MEGABYTES [TIMEOUT_MS [FUNCTION...]]]    by default 1023 MB and 20 ms
//
// A function is called with each of its texts, arrays, rows and JSON values large in turn, and with all of them, for
// each of several fillings. Its numbers are tried small and at their greatest. Casts from text are tried in the same
// way.
#include <fmt/format.h>

#include <map>
#include <set>

#include "core/deep_thread.h"
#include "core/memory.h"
#include "core/statement_context.h"
#include "expression/evaluate.h"
#include "expression/registry.h"
#include "types/collations/collation.h"
#include "types/decimal/decimal.h"
#include "types/enums/enum.h"
#include "types/json/jsonb.h"
#include "vector/nested.h"

namespace tenon {
namespace {

using expression::Exprs;
using Clock = Cancellation::Clock;
using Seconds = std::chrono::duration<double>;
using enum TypeId;

constexpr Seconds kTarget{1};
// A letter, a digit, a blank and a letter of two bytes each take their own way through some functions.
constexpr std::array<std::string_view, 4> kFillings{"a", "0", " ", "é"};
// For a text that names a mode, and for a pattern that keeps RE2 from its fast way.
const std::map<std::string_view, std::vector<std::string_view>> kSecondTexts{{"encode", {"hex", "base64", "escape"}},
                                                                             {"decode", {"hex", "base64", "escape"}},
                                                                             {"convert_to", {"UTF8", "LATIN1"}},
                                                                             {"convert_from", {"UTF8", "LATIN1"}},
                                                                             {"normalize", {"NFC", "NFKD"}},
                                                                             {"regexp_substr", {"(.*)(.{500})(.*)"}},
                                                                             {"~", {"(.{1,100}b){9}"}},
                                                                             {"~~", {"%a_________b%"}}};

std::string filled(std::string_view filling, size_t bytes) {
  std::string text(filling);
  text.reserve(bytes);
  while (text.size() + filling.size() <= bytes)
    text.append(text, 0, std::min(text.size(), (bytes - text.size()) / filling.size() * filling.size()));
  return text;
}

// Of many short strings, of many numbers, of many keys, or of one string.
std::string json_of(std::string_view filling, size_t bytes) {
  if (filling == "a") return fmt::format("[{}0]", filled("\"a\",", bytes));
  if (filling == "0") return fmt::format("[{}0]", filled("0,", bytes));
  if (filling != " ") return fmt::format("\"{}\"", filled(filling, bytes));
  std::string object = "{";
  while (object.size() < bytes) fmt::format_to(std::back_inserter(object), "\"{}\":0,", object.size());
  return object + "\" \":0}";
}

Type type_for(TypeId id) {
  switch (id) {
    case kArray: return Type::array_of(kText);
    case kRow: return Type::row_of({kText}, {"a"});
    case kEnum: return make_enum_type("letter", {"a"});
    case kCollatedText: return collated(kText, collation_named("und-x-icu"));
    case kNumeric: return Type::numeric(Type::kMaxPrecision, 0);
    default: return id == expression::kAny ? kText : id;
  }
}

Value plain_value(const Type& type, bool is_greatest) {
  static const std::map<TypeId, std::string> kTexts{
      {kInet, "::1"}, {kCidr, "::/0"}, {kEnum, "a"}, {kJsonPath, "$.** ? (@ == $.**)"}};
  if (kTexts.contains(type.id)) return cast(Value::text(kTexts.at(type.id)), type);
  if (type.id == kPlainNumeric && is_greatest)
    return cast(Value::text(filled("7", Decimal::kMaxWholeDigits) + "." + filled("7", Decimal::kMaxScale)), type);
  if (type.id == kInteger && is_greatest) return Value::integer(Text::kMaxSize - 1);
  if (type.is_any_number()) return cast(Value::integer(is_greatest ? INT16_MAX : 1), type);
  return visit_storage(type, [&]<typename T>() { return Value::of(type, T{}); });
}

using Values = std::map<TypeId, Vector>;

class Trial {
 public:
  Trial(size_t bytes, std::chrono::milliseconds timeout) : bytes_(bytes), timeout_(timeout) {}

  void fill_with(std::string_view filling) {
    filling_ = filling;
    large_.clear();
    large_ = values_of(filling, bytes_);
    small_ = values_of(filling, filling.size());
  }

  void try_function(const std::string& name, expression::FunctionKind kind, const std::vector<TypeId>& parameters) {
    std::set<uint32_t> choices{0};  // of the arguments that are large, as bits
    uint32_t all = 0;
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (large_.contains(parameters[i])) all |= *choices.insert(1U << i).first;
    }
    choices.insert(all);
    const auto listed = kSecondTexts.find(name);
    const bool has_number = std::ranges::any_of(parameters, [](TypeId id) { return type_for(id).is_any_number(); });
    for (const uint32_t large : choices) {
      for (int is_greatest = 0; is_greatest <= int{has_number}; ++is_greatest) {
        Batch args = arguments(parameters, large, is_greatest != 0);
        time_call(name, kind, args, large);
        if (large != 1 || parameters.size() != 2 || listed == kSecondTexts.end()) continue;
        for (const std::string_view second : listed->second) {
          args.columns[1] = Vector::constant(Value::text(second), 1);
          time_call(name, kind, args, large);
        }
      }
    }
  }

  void try_casts() {
    for (const TypeId id :
         {kBoolean, kInteger, kNumeric, kPlainNumeric, kDouble, kBytea, kDate,     kTimeTz, kTimestampTz, kInterval,
          kUuid,    kArray,   kRow,     kEnum,         kJson,   kJsonb, kJsonPath, kInet,   kCidr,        kMoney})
      try_cast(large_[kText], type_for(id));
    for (const TypeId id : {kBytea, kArray, kRow, kJsonb}) try_cast(large_[id], kText);
    for (const TypeId id : {kJson, kJsonb}) try_cast(large_[kJson].retyped(kText), id);
  }

  [[nodiscard]] bool report() const {
    std::multimap<Seconds, std::string, std::greater<>> slowest;
    for (const auto& [name, worst] : worst_) slowest.emplace(worst.first, name + " " + worst.second);
    size_t shown = 0;
    for (const auto& [late, call] : slowest) {
      if (++shown <= 10 || late > kTarget) fmt::print("{:.3f} s  {}\n", late.count(), call);
    }
    const bool holds = slowest.begin()->first <= kTarget;
    fmt::print("{} each of {} functions stops within a second, in {} calls\n", holds ? "holds" : "MISSED",
               worst_.size(), calls_);
    return holds;
  }

 private:
  // Of each type that can be large, with about so many bytes or as many as it can hold.
  static Values values_of(std::string_view filling, size_t bytes) {
    Values values;
    const Vector text = Vector::constant(Value::text(filled(filling, bytes)), 1);
    for (const TypeId id : {kText, kBytea, kChar, kCollatedText, expression::kAny})
      values[id] = text.retyped(type_for(id));
    values[kRow] = make_rows(type_for(kRow), {&text, 1}, 1).flattened();
    Packer elements;
    const size_t count = std::clamp<size_t>(bytes / (filling.size() + sizeof(uint32_t)), 1, kMaxElements);
    while (elements.size() < count) elements.add(filling);
    std::string array;
    append_array(array, kText, elements);
    values[kArray] = Vector::constant(Value::text(array, type_for(kArray)), 1);
    const auto json = [&](size_t most) {
      return Vector::constant(Value::text(json_of(filling, std::min(bytes, most - kKilobyte)), kJson), 1);
    };
    values[kJson] = json(kMaxJsonBytes);
    // Its stored form is larger than its text.
    values[kJsonb] = cast(json(filling == "é" ? kMaxJsonBytes : kMaxJsonBytes / 3), kJsonb);
    return values;
  }

  void try_cast(const Vector& from, const Type& to) {
    time("cast", fmt::format("of {} to {}", from.type().base_name(), to.base_name()),
         [&] { static_cast<void>(cast(from, to)); });
  }

  [[nodiscard]] Batch arguments(const std::vector<TypeId>& parameters, uint32_t large, bool is_greatest) const {
    Batch args{.size = 1};
    for (const TypeId id : parameters) {
      const Values& values = (large >> args.columns.size() & 1) != 0 ? large_ : small_;
      args.columns.push_back(values.contains(id) ? values.at(id)
                                                 : Vector::constant(plain_value(type_for(id), is_greatest), 1));
    }
    return args;
  }

  void time_call(const std::string& name, expression::FunctionKind kind, const Batch& args, uint32_t large) {
    Exprs columns;
    std::vector<std::string> shown;
    for (const Vector& arg : args.columns) {
      shown.push_back(fmt::format("{}{}", (large >> columns.size() & 1) != 0 ? "large " : "", arg.type().base_name()));
      columns.push_back(expression::make_column(columns.size(), arg.type()));
    }
    time(name, fmt::format("({})", fmt::join(shown, ", ")), [&] {
      if (kind == expression::FunctionKind::kScalar || kind == expression::FunctionKind::kSet) {
        static_cast<void>(expression::evaluate(*expression::call_function(name, columns, context_), args));
        return;
      }
      const expression::BoundAggregate aggregate = expression::call_aggregate(name, columns, context_);
      const std::unique_ptr<expression::Accumulator> states = aggregate.accumulator();
      states->resize(1);
      states->update(expression::evaluate_all(aggregate.args, args).columns, all_rows(1));
      static_cast<void>(states->finish(0, 1));
    });
  }

  void time(const std::string& name, const std::string& call, const std::function<void()>& work) {
    const auto cancellation = std::make_shared<Cancellation>();
    // Each call has a user of its own, or the searches that earlier ones left behind would have it refused.
    const auto statement = std::make_shared<StatementContext>(
        MemoryPool::make(MemoryPool::Level::kStatement, nullptr, MemoryPool::kNoLimit), cancellation, Settings(),
        cancellation.get());
    const Clock::time_point deadline = Clock::now() + timeout_;
    cancellation->set_deadline(deadline);
    try {
      const StatementScope scope(*statement);
      work();
    } catch (const std::exception&) {
      // A refusal ends the call as well as the timeout does.
    }
    ++calls_;
    worst_[name] = std::max(worst_[name], {Clock::now() - deadline, fmt::format("{} of '{}'", call, filling_)});
  }

  size_t bytes_;
  std::chrono::milliseconds timeout_;
  expression::ContextPtr context_ = std::make_shared<expression::Context>();
  std::string_view filling_;
  Values large_;
  Values small_;
  size_t calls_ = 0;
  std::map<std::string, std::pair<Seconds, std::string>> worst_;
};

bool run(const std::vector<std::string>& words) {
  MemoryBudget::set_limit(Settings::default_memory_limit());
  Trial trial((words.empty() ? 1023 : std::stoul(words[0])) * kMegabyte,
              std::chrono::milliseconds(words.size() < 2 ? 20 : std::stoul(words[1])));
  const auto is_wanted = [&](const std::string& name) {
    return words.size() <= 2 || std::find(words.begin() + 2, words.end(), name) != words.end();
  };
  for (const std::string_view filling : kFillings) {
    trial.fill_with(filling);
    if (is_wanted("cast")) trial.try_casts();
    for (const auto& [name, entry] : expression::Registry::instance().entries()) {
      if (!is_wanted(name)) continue;
      for (const expression::Overload& overload : entry.overloads)
        trial.try_function(name, entry.kind, overload.parameters);
    }
  }
  return trial.report();
}

}  // namespace
}  // namespace tenon

int main(int argc, char** argv) {
  bool holds = false;
  tenon::DeepThread([&] { holds = tenon::run({argv + 1, argv + argc}); }).join();
  return holds ? 0 : 1;
}
