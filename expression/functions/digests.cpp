#include "expression/functions/digests.h"

#include <fmt/format.h>
#include <nettle/base16.h>
#include <nettle/md5.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>

#include "expression/families.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

std::string digest(const nettle_hash& hash, std::string_view bytes) {
  union {
    md5_ctx md5;
    sha256_ctx sha256;
    sha512_ctx sha512;
  } context;
  hash.init(&context);
  constexpr size_t kStep = size_t{1} << 20;
  for (size_t done = 0; done < bytes.size(); done += kStep) {
    const std::string_view part = bytes.substr(done, kStep);
    count_work(part.size());
    hash.update(&context, part.size(), reinterpret_cast<const uint8_t*>(part.data()));
  }
  std::string result(hash.digest_size, '\0');
  hash.digest(&context, result.size(), reinterpret_cast<uint8_t*>(result.data()));
  return result;
}

}  // namespace

std::string md5_in_hex(std::string_view bytes) {
  const std::string hash = digest(nettle_md5, bytes);
  std::string hex(BASE16_ENCODE_LENGTH(hash.size()), '\0');
  base16_encode_update(hex.data(), hash.size(), reinterpret_cast<const uint8_t*>(hash.data()));
  return hex;
}

void add_digests(Registry& registry) {
  registry.add("md5", "the MD5 hash, in hexadecimal",
               {with_id(FunctionId::kMd5, overload({TypeId::kText}, TypeId::kText, md5_in_hex, kInfallible)),
                overload({TypeId::kBytea}, TypeId::kText, md5_in_hex, kInfallible)});
  for (const nettle_hash* hash : {&nettle_sha224, &nettle_sha256, &nettle_sha384, &nettle_sha512}) {
    const Kernel kernel =
        row_kernel<std::string, std::string_view>([hash](std::string_view bytes) { return digest(*hash, bytes); });
    registry.add(hash->name, fmt::format("the SHA-{} hash", 8 * hash->digest_size),
                 {overload({TypeId::kBytea}, TypeId::kBytea, kernel, kInfallible)});
  }
}

}  // namespace tenon::expression
