// Every function and operator, by name. It also gives the manual its list of functions.
#pragma once

#include <map>

#include "expression/coercion.h"

namespace tenon::expression {

// A parameter that takes a value of any type as it is. A literal of no type arrives as text.
inline constexpr TypeId kAny = TypeId::kUnknown;

// What a call says beyond the values of its arguments.
struct CallForm {
  std::vector<std::string> names;  // of the last arguments, which were written as name => value
  bool is_variadic = false;        // the last argument is an array, whose elements are the arguments from there on
  std::optional<Type> columns;     // a column definition list in FROM, as a row
};

// One call as it is being bound. An Overload's `refine` may change all but `args`.
struct Binding {
  const Exprs& args;        // as written; a constant can be prepared once here
  std::vector<Type> types;  // what each argument will be cast to
  Type result;
  Kernel kernel;
  AccumulatorFactory accumulator;
  const ContextPtr& context;
  std::optional<Type> columns;  // as in CallForm
};

struct Overload {
  std::vector<TypeId> parameters;
  Type result;
  Kernel kernel;                   // of a scalar function
  AccumulatorFactory accumulator;  // of an aggregate
  // For a result type or an implementation that depends on the arguments, such as on a NUMERIC's scale.
  std::function<void(Binding&)> refine;
  Traits traits;
  bool variadic = false;  // the last parameter repeats
  FunctionId id = FunctionId::kOther;
  std::vector<std::string> parameter_names;  // without them, a call cannot name its arguments
  std::vector<Value> defaults;               // of the last parameters, which a call may then leave out
};

[[nodiscard]] Overload with_names(std::vector<std::string> names, Overload overload, std::vector<Value> defaults = {});
[[nodiscard]] Overload with_id(FunctionId id, Overload overload);
[[nodiscard]] std::vector<Overload> with_id(FunctionId id, std::vector<Overload> overloads);

enum class FunctionKind : uint8_t {
  kScalar,
  kAggregate,
  // Called as f(direct) WITHIN GROUP (ORDER BY x). Its arguments are the direct ones and then x, with rows in order.
  kOrderedSetAggregate,
  // Gives rows. Its kernel gives an array of them, and NULL stands for none. If the elements are rows of no declared
  // type, their fields are the function's columns; a single field is a value with a name of its own.
  kSet,
};

struct Entry {
  FunctionKind kind;
  std::string family;
  std::string summary;  // for the manual; empty for one that only syntax reaches
  std::vector<Overload> overloads;
};

class Registry {
 public:
  [[nodiscard]] static const Registry& instance();
  [[nodiscard]] const Entry* find(std::string_view name) const;
  [[nodiscard]] const std::map<std::string, Entry, std::less<>>& entries() const { return entries_; }

  // A name may be added again with more overloads; its first family and summary stand.
  void add(std::string name, std::string summary, std::vector<Overload> overloads,
           FunctionKind kind = FunctionKind::kScalar);

 private:
  Registry();

  std::map<std::string, Entry, std::less<>> entries_;
  std::string family_;
};

// Chooses the overload as PostgreSQL does, and casts the arguments. Throws 42883 where none fits.
// An operator's name is its symbol.
[[nodiscard]] ExprPtr call_function(std::string_view name, const Exprs& args, const ContextPtr& context,
                                    const CallForm& form = {});

// The same among `overloads`, for a function that is not in the registry.
[[nodiscard]] ExprPtr call_overloaded(std::string_view name, std::span<const Overload> overloads, const Exprs& given,
                                      const ContextPtr& context, const CallForm& form = {});

struct BoundAggregate {
  std::string name;
  Exprs args;
  Type result;
  AccumulatorFactory accumulator;
  FunctionId id = FunctionId::kOther;
};
[[nodiscard]] BoundAggregate call_aggregate(std::string_view name, const Exprs& given, const ContextPtr& context);

}  // namespace tenon::expression
