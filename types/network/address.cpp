#include "types/network/address.h"

#include <arpa/inet.h>

#include "types/binary.h"
#include "types/json/strings.h"

namespace tenon {
namespace {

constexpr int kIpv4Bits = NetworkAddress::kIpv4Bits;
constexpr int kIpv6Bits = NetworkAddress::kIpv6Bits;
// The families in the binary format.
constexpr uint8_t kIpv4Family = 2;
constexpr uint8_t kIpv6Family = 3;

void append_octets(std::string& out, UInt128 number, int bits) {
  bits == kIpv4Bits ? put_big_endian(out, static_cast<uint32_t>(number)) : put_big_endian(out, number);
}

UInt128 read_octets(BinaryInput& input, int bits) {
  return bits == kIpv4Bits ? input.number<uint32_t>() : input.number<UInt128>();
}

// Those that are written, which may be too few or too many. None for bad syntax.
std::string ipv4_octets(std::string_view text, bool is_cidr) {
  std::string octets;
  if (is_cidr && (text.starts_with("0x") || text.starts_with("0X"))) {
    for (text.remove_prefix(2); !text.empty() && octets.size() <= 4;) {
      const size_t digits = std::min<size_t>(text.size(), 2);
      const std::optional<char32_t> octet = take_hex(text, digits, digits);
      if (!octet) return "";
      octets += static_cast<char>(digits == 1 ? *octet << 4 : *octet);
    }
    return octets;
  }
  if (!is_cidr && text.ends_with('.')) text.remove_suffix(1);
  do {
    const std::string_view digits = take_while(text, is_digit);
    if (digits.empty() || small_number(digits) > UINT8_MAX) return "";
    octets += static_cast<char>(small_number(digits));
  } while (octets.size() <= 4 && take_char(text, '.'));
  return text.empty() ? octets : "";
}

// That of the address's class, or as much as is written.
int classful_prefix(uint8_t first, int written_bits) {
  if (first == 224 && written_bits == 8) return 4;
  return std::max(written_bits, first >= 240 ? 32 : first >= 224 ? 8 : first >= 192 ? 24 : first >= 128 ? 16 : 8);
}

std::optional<NetworkAddress> parse_ipv4(std::string_view text, std::optional<int> prefix, bool is_cidr) {
  std::string octets = ipv4_octets(text, is_cidr);
  const int written_bits = 8 * static_cast<int>(octets.size());
  if (written_bits == 0 || written_bits > kIpv4Bits) return std::nullopt;
  if (!prefix) prefix = is_cidr ? classful_prefix(octets[0], written_bits) : kIpv4Bits;
  if (!is_cidr && *prefix >= written_bits + 8) return std::nullopt;
  octets.resize(4);
  return NetworkAddress{BinaryInput(octets).number<uint32_t>(), kIpv4Bits, *prefix};
}

std::optional<NetworkAddress> parse_address(std::string_view text, bool is_cidr) {
  const std::string_view host = take_while(text, [](char c) { return c != '/'; });
  const std::string_view digits = take_char(text, '/') ? take_while(text, is_digit) : "";
  const std::optional<int> prefix = digits.empty() ? std::nullopt : std::optional(small_number(digits));
  if (!text.empty() || (!prefix && host.data() + host.size() != text.data())) return std::nullopt;
  if (host.find(':') == std::string_view::npos) return parse_ipv4(host, prefix, is_cidr);
  std::array<char, sizeof(UInt128)> octets{};
  if (host.size() > INET6_ADDRSTRLEN || (digits.size() > 1 && digits[0] == '0') ||
      inet_pton(AF_INET6, std::string(host).c_str(), octets.data()) != 1)
    return std::nullopt;
  return NetworkAddress{BinaryInput({octets.data(), octets.size()}).number<UInt128>(), kIpv6Bits,
                        prefix.value_or(kIpv6Bits)};
}

bool fits_type(const NetworkAddress& address, const Type& type) {
  return type.id == TypeId::kInet || address.network().number == address.number;
}

void parse_network(const Type& type, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  const std::optional<NetworkAddress> address = parse_address(text, type.id == TypeId::kCidr);
  if (!address || address->prefix > address->bits) throw_bad_input(Parsed::kBadSyntax, type, text);
  if (!fits_type(*address, type)) {
    throw Error(SqlState::kInvalidTextRepresentation, "invalid cidr value: \"{}\"", shown_text(text))
        .detail("Value has bits set to right of mask.");
  }
  out += address->stored();
}

void print_network(const Type& type, Stored value, const TimeZone& /*zone*/, std::string& out) {
  const NetworkAddress address = NetworkAddress::load(value);
  out += type.id == TypeId::kCidr ? address.with_netmask() : address.text();
}

void network_to_binary(const Type& type, Stored value, std::string& out) {
  const NetworkAddress address = NetworkAddress::load(value);
  put_big_endian(out, address.bits == kIpv4Bits ? kIpv4Family : kIpv6Family);
  put_big_endian<uint8_t>(out, address.prefix);
  put_big_endian<uint8_t>(out, type.id == TypeId::kCidr ? 1 : 0);
  put_big_endian<uint8_t>(out, address.bits / 8);
  append_octets(out, address.number, address.bits);
}

void network_from_binary(const Type& type, BinaryInput& input, std::string& out) {
  const auto family = input.number<uint8_t>();
  const int bits = family == kIpv4Family ? kIpv4Bits : kIpv6Bits;
  const int prefix = input.number<uint8_t>();
  input.number<uint8_t>();  // whether it is a cidr
  BinaryInput::require((family == kIpv4Family || family == kIpv6Family) && prefix <= bits &&
                       input.number<uint8_t>() == bits / 8);
  const NetworkAddress address{read_octets(input, bits), bits, prefix};
  BinaryInput::require(fits_type(address, type));
  out += address.stored();
}

// The cast to text shows the netmask even where the printed value does not.
void convert_network(const Type& /*from*/, Stored value, const Type& to, const CastOptions& options, std::string& out) {
  const NetworkAddress address = NetworkAddress::load(value);
  if (to.is_string()) return to.operations().parse(to, address.with_netmask(), options, out);
  out += (to.id == TypeId::kCidr ? address.network() : address).stored();
}

Conversion network_conversion(const Type& from, const Type& to) {
  if (from.id == TypeId::kCidr && to.id == TypeId::kInet) return {CastContext::kImplicit, convert_network};
  if (from.id == TypeId::kInet && (to.id == TypeId::kCidr || to.is_string()))
    return {CastContext::kAssignment, convert_network};
  return {};
}

constexpr TypeOperations network_type(std::string_view name, int32_t oid, int32_t array_oid) {
  return {.name = name,
          .internal_name = name,
          .oid = oid,
          .array_oid = array_oid,
          .category = 'I',
          .parse = parse_network,
          .print = print_network,
          .to_binary = network_to_binary,
          .from_binary = network_from_binary,
          .conversion = network_conversion};
}

}  // namespace

NetworkAddress NetworkAddress::load(Stored stored) {
  if (stored.empty()) return {};
  BinaryInput input(stored);
  const int bits = input.number<uint8_t>();
  input.take(bits / 8);
  const int prefix = input.number<uint8_t>();
  return {read_octets(input, bits), bits, prefix};
}

std::string NetworkAddress::stored() const {
  std::string out(1, static_cast<char>(bits));
  append_octets(out, network().number, bits);
  append_octets(out += static_cast<char>(prefix), number, bits);
  return out;
}

std::string NetworkAddress::host() const {
  std::string octets;
  append_octets(octets, number, bits);
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(bits == kIpv4Bits ? AF_INET : AF_INET6, octets.data(), text.data(), text.size());
}

extern constexpr TypeOperations kInetType = network_type("inet", 869, 1041);
extern constexpr TypeOperations kCidrType = network_type("cidr", 650, 651);

}  // namespace tenon
