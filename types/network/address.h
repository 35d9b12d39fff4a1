// The values of inet and cidr.
#pragma once

#include "types/operations.h"

namespace tenon {

struct NetworkAddress {
  static constexpr int kIpv4Bits = 32;
  static constexpr int kIpv6Bits = 128;

  UInt128 number = 0;
  int bits = kIpv4Bits;
  int prefix = kIpv4Bits;  // the length of the netmask

  static NetworkAddress load(Stored stored);
  // The bits, the network, the prefix and the address. These bytes sort as the values do, so the types need no key.
  [[nodiscard]] std::string stored() const;

  [[nodiscard]] static UInt128 ones(int count) { return count == 0 ? 0 : ~UInt128{0} >> (kIpv6Bits - count); }
  [[nodiscard]] UInt128 host_mask() const { return ones(bits - prefix); }
  [[nodiscard]] NetworkAddress network() const { return {number & ~host_mask(), bits, prefix}; }
  [[nodiscard]] NetworkAddress with_prefix(int length) const { return {number, bits, length}; }

  [[nodiscard]] std::string host() const;
  [[nodiscard]] std::string with_netmask() const { return fmt::format("{}/{}", host(), prefix); }
  // As inet prints it.
  [[nodiscard]] std::string text() const { return prefix == bits ? host() : with_netmask(); }
};

}  // namespace tenon
