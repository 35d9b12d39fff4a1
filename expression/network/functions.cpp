// The operators and functions of inet and cidr.
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "types/network/address.h"

namespace tenon::expression {
namespace {

using enum TypeId;
using std::string;
using std::string_view;
using Address = NetworkAddress;

bool share_prefix(const Address& a, const Address& b, int prefix) {
  return a.bits == b.bits && ((a.number ^ b.number) & ~a.with_prefix(prefix).host_mask()) == 0;
}

template <bool MayBeEqual>
bool is_subnet(string_view first, string_view second) {
  const Address inner = Address::load(first);
  const Address outer = Address::load(second);
  return (MayBeEqual ? inner.prefix >= outer.prefix : inner.prefix > outer.prefix) &&
         share_prefix(inner, outer, outer.prefix);
}

bool overlap(string_view first, string_view second) {
  return is_subnet<true>(first, second) || is_subnet<true>(second, first);
}

bool are_of_one_family(string_view first, string_view second) {
  return Address::load(first).bits == Address::load(second).bits;
}

std::pair<Address, Address> of_one_family(string_view first, string_view second, string_view action) {
  if (!are_of_one_family(first, second))
    throw Error(SqlState::kInvalidParameterValue, "cannot {} inet values of different sizes", action);
  return {Address::load(first), Address::load(second)};
}

template <bool IsAnd>
string combined(string_view first, string_view second) {
  const auto [a, b] = of_one_family(first, second, IsAnd ? "AND" : "OR");
  return Address{IsAnd ? a.number & b.number : a.number | b.number, a.bits, std::max(a.prefix, b.prefix)}.stored();
}

string merged(string_view first, string_view second) {
  const auto [a, b] = of_one_family(first, second, "merge");
  int prefix = std::min(a.prefix, b.prefix);
  while (!share_prefix(a, b, prefix)) --prefix;
  return a.with_prefix(prefix).network().stored();
}

Error address_out_of_range() { return {SqlState::kNumericValueOutOfRange, "result is out of range"}; }

template <int Sign>
string shifted(string_view stored, int64_t step) {
  Address address = Address::load(stored);
  if (__builtin_add_overflow(address.number, Int128{step} * Sign, &address.number) ||
      address.number > Address::ones(address.bits))
    throw address_out_of_range();
  return address.stored();
}

// As in PostgreSQL, the distance of two IPv6 addresses wraps around.
int64_t distance(string_view first, string_view second) {
  const auto [a, b] = of_one_family(first, second, "subtract");
  const auto difference = static_cast<Int128>(a.number - b.number);
  if (difference != static_cast<int64_t>(difference)) throw address_out_of_range();
  return static_cast<int64_t>(difference);
}

template <bool IsCidr>
string with_mask_length(string_view stored, int32_t length) {
  const Address address = Address::load(stored);
  if (length < -1 || length > address.bits)
    throw Error(SqlState::kInvalidParameterValue, "invalid mask length: {}", length);
  const Address changed = address.with_prefix(length == -1 ? address.bits : length);
  return (IsCidr ? changed.network() : changed).stored();
}

// The groups that the netmask reaches, and at least two. The longest run of zeros is left out, however short.
string abbreviated_ipv6(const Address& network) {
  const int count = std::max((network.prefix + 15) / 16, 2);
  const auto group = [&](int i) { return static_cast<uint16_t>(network.number >> (112 - 16 * i)); };
  int gap = 0;
  int gap_size = 0;
  for (int i = 0, run = 0; i < count; ++i) {
    run = group(i) == 0 ? run + 1 : 0;
    if (run > gap_size) std::tie(gap, gap_size) = std::pair(i + 1 - run, run);
  }
  string text;
  for (int i = 0; i < count; ++i) {
    if (i < gap || i >= gap + gap_size) {
      text += fmt::format("{}{:x}", i > 0 ? ":" : "", group(i));
    } else {
      text.append((i == gap ? 1 : 0) + (i + 1 == count ? 1 : 0), ':');
    }
  }
  return text;
}

// Without the octets that lie past the netmask.
string abbreviated(string_view stored) {
  const Address network = Address::load(stored);
  string text = network.host();
  const bool is_dotted =
      text.find('.') != string::npos && network.prefix > network.bits - 32 - (network.bits == 32 ? 1 : 0);
  for (int spare = std::min((network.bits - network.prefix) / 8, 3); is_dotted && spare > 0; --spare)
    text.erase(text.rfind('.'));
  return fmt::format("{}/{}", is_dotted ? text : abbreviated_ipv6(network), network.prefix);
}

template <typename Out>
Overload of_address(TypeId result, Out (*apply)(const Address&)) {
  const Kernel kernel = [apply](const Call& call) {
    return map_row_numbers(call, [&](size_t row) { return apply(Address::load(call.args[0].stored(row))); });
  };
  return overload({kInet}, result, kernel, kInfallible);
}

void add_network_operators(Registry& registry) {
  const auto test = [](bool (*apply)(string_view, string_view)) {
    return overload({kInet, kInet}, kBoolean, apply, kInfallible);
  };
  registry.add("<<", "", {with_id(FunctionId::kIsSubnet, test(is_subnet<false>))});
  registry.add(">>", "", {with_id(FunctionId::kIsSupernet, commuted(test(is_subnet<false>)))});
  registry.add("<<=", "whether the first lies in the second network, or is it; `<<` leaves that out",
               {with_id(FunctionId::kIsSubnetOrEqual, test(is_subnet<true>))});
  registry.add(">>=", "whether the first network holds the second, or is it; `>>` leaves that out",
               {with_id(FunctionId::kIsSupernetOrEqual, commuted(test(is_subnet<true>)))});
  registry.add("&&", "whether they overlap", {with_id(FunctionId::kNetworksOverlap, test(overlap))});
  registry.add("inet_same_family", "whether both are IPv4, or both IPv6", {test(are_of_one_family)});
  registry.add("~", "",
               {of_address(
                   kInet, +[](const Address& a) {
                     return Address{a.number ^ Address::ones(a.bits), a.bits, a.prefix}.stored();
                   })});
  registry.add("&", "", {overload({kInet, kInet}, kInet, combined<true>)});
  registry.add("|", "", {overload({kInet, kInet}, kInet, combined<false>)});
  const Overload plus = overload({kInet, kBigint}, kInet, shifted<1>);
  registry.add("+", "", {plus, commuted(plus)});
  registry.add("-", "", {overload({kInet, kBigint}, kInet, shifted<-1>), overload({kInet, kInet}, kBigint, distance)});
}

}  // namespace

void add_networks(Registry& registry) {
  add_network_operators(registry);
  registry.add("host", "the address as text, without its netmask",
               {of_address(
                   kText, +[](const Address& a) { return a.host(); })});
  registry.add("abbrev", "the shortest text of an address or a network",
               {of_address(
                    kText, +[](const Address& a) { return a.text(); }),
                overload({kCidr}, kText, abbreviated, kInfallible)});
  registry.add("family", "4 or 6",
               {of_address(
                   kInteger, +[](const Address& a) { return a.bits == Address::kIpv4Bits ? 4 : 6; })});
  registry.add("masklen", "the length of the netmask",
               {of_address(
                   kInteger, +[](const Address& a) { return a.prefix; })});
  registry.add("network", "the network that an address lies in",
               {of_address(
                   kCidr, +[](const Address& a) { return a.network().stored(); })});
  registry.add("broadcast", "that network's last address",
               {of_address(
                   kInet, +[](const Address& a) {
                     return Address{a.number | a.host_mask(), a.bits, a.prefix}.stored();
                   })});
  registry.add("netmask", "the netmask, as an address",
               {of_address(
                   kInet, +[](const Address& a) {
                     return Address{Address::ones(a.bits) ^ a.host_mask(), a.bits, a.bits}.stored();
                   })});
  registry.add("hostmask", "the netmask's opposite",
               {of_address(
                   kInet, +[](const Address& a) {
                     return Address{a.host_mask(), a.bits, a.bits}.stored();
                   })});
  registry.add("set_masklen", "`(address, length)`: with another netmask",
               {overload({kInet, kInteger}, kInet, with_mask_length<false>),
                overload({kCidr, kInteger}, kCidr, with_mask_length<true>)});
  registry.add("inet_merge", "the smallest network that holds both", {overload({kInet, kInet}, kCidr, merged)});
}

}  // namespace tenon::expression
