// SCRAM-SHA-256 (RFC 5802 and 7677) as PostgreSQL speaks it, without channel binding. No error here holds a secret.
#pragma once

#include <functional>
#include <optional>

#include "wire/channel.h"

namespace tenon::wire {

inline constexpr std::string_view kScramMechanism = "SCRAM-SHA-256";
inline constexpr SqlState kWrongPassword{"28P01"};

// The first field of an Authentication message.
enum class Authentication : int32_t {
  kOk = 0,
  kCleartextPassword = 3,
  kSasl = 10,
  kSaslContinue = 11,
  kSaslFinal = 12
};

// What a service keeps in place of a password.
struct ScramVerifier {
  static constexpr int32_t kDefaultIterations = 4096;
  // A client refuses more, because no timeout can end the hashing.
  static constexpr int32_t kMostIterations = 10'000'000;
  static constexpr size_t kLongestPassword = 1024;

  // With a fresh salt. Throws 54000 for a password over the limit.
  [[nodiscard]] static ScramVerifier from_password(std::string_view password);
  // PostgreSQL's stored form is SCRAM-SHA-256$iterations:salt$stored_key:server_key. Nothing for any other text.
  [[nodiscard]] static std::optional<ScramVerifier> parse(std::string_view text);
  [[nodiscard]] std::string to_text() const;

  int32_t iterations = kDefaultIterations;
  std::string salt;
  std::string stored_key;
  std::string server_key;
};

// The service's half, from AuthenticationSASL to AuthenticationSASLFinal; the caller then sends AuthenticationOk.
// Throws 28P01 for a wrong password, and 08P01 for a malformed exchange. With no verifier the exchange looks the same
// and always fails, so it does not tell whether the user exists. `before_verdict` is told whether the password is right
// before the client can learn that, and may wait or throw.
void demand_password(Channel& channel, std::string_view user, const std::optional<ScramVerifier>& verifier,
                     const std::function<void(bool is_right)>& before_verdict = {});

// For a password that came as it is. With no verifier this takes as long, and is false.
[[nodiscard]] bool is_password(std::string_view password, std::string_view user,
                               const std::optional<ScramVerifier>& verifier);

// The client's half. `offer` is an AuthenticationSASL message after its first field. It returns once the service has
// shown that it holds the password's verifier, and throws the service's error if that comes instead.
void prove_password(Channel& channel, Reader offer, std::string_view password);

}  // namespace tenon::wire
