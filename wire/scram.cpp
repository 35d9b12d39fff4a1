#include "wire/scram.h"

#include <algorithm>

#include "core/parse.h"
#include "wire/crypto.h"
#include "wire/protocol.h"

namespace tenon::wire {
namespace {

constexpr size_t kSaltSize = 16;
constexpr size_t kNonceSize = 18;
// The two ways in which a client says that it binds no channel: it cannot, or it was offered none.
constexpr std::string_view kCannotBind = "n,,";
constexpr std::string_view kNotOfferedBinding = "y,,";

Error malformed_scram(std::string_view fault) {
  return {SqlState::kProtocolViolation, "malformed SCRAM message: {}", fault};
}

// Removes the text up to `end`, and `end` too.
std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = take_while(text, [&](char c) { return c != end; });
  take_char(text, end);
  return taken;
}

std::string_view take_attribute(std::string_view& text, char name) {
  if (!take_char(text, name) || !take_char(text, '=')) throw malformed_scram(fmt::format("\"{}\" is missing", name));
  return take_until(text, ',');
}

std::string take_bytes(std::string_view& text, char name) {
  std::optional<std::string> bytes = from_base64(take_attribute(text, name));
  if (!bytes || bytes->empty()) throw malformed_scram(fmt::format("\"{}\" is not base64", name));
  return *bytes;
}

std::optional<int32_t> parse_iterations(std::string_view digits) {
  if (!std::all_of(digits.begin(), digits.end(), is_digit)) return std::nullopt;
  const int32_t count = small_number(digits);
  return count >= 1 && count <= ScramVerifier::kMostIterations ? std::optional(count) : std::nullopt;
}

std::string exclusive_or(std::string left, std::string_view right) {
  for (size_t i = 0; i < left.size(); ++i) left[i] = static_cast<char>(left[i] ^ right[i]);
  return left;
}

// The time that comparing digests takes says nothing of the secrets.
bool same_secret(std::string_view left, std::string_view right) {
  const std::string key = random_bytes(kSha256Size);
  return hmac_sha256(key, left) == hmac_sha256(key, right);
}

struct PasswordKeys {
  std::string client_key;
  ScramVerifier verifier;
};

PasswordKeys derive_keys(std::string_view password, const std::string& salt, int32_t iterations) {
  if (password.size() > ScramVerifier::kLongestPassword) {
    throw Error(SqlState::kProgramLimitExceeded, "a password may have up to {} bytes", ScramVerifier::kLongestPassword);
  }
  const std::string salted = pbkdf2_sha256(saslprep(std::string(password)), salt, iterations);
  const std::string client_key = hmac_sha256(salted, "Client Key");
  return {client_key, {iterations, salt, sha256(client_key), hmac_sha256(salted, "Server Key")}};
}

// No password matches it, and its salt stays the same from one attempt to the next, as a real one does.
ScramVerifier decoy_for(std::string_view user) {
  static const std::string kSecret = random_bytes(kSha256Size);
  return {.salt = hmac_sha256(kSecret, user).substr(0, kSaltSize),
          .stored_key = random_bytes(kSha256Size),
          .server_key = random_bytes(kSha256Size)};
}

void challenge(Channel& channel, Authentication step, std::string_view data) {
  channel.write(Reply::kAuthentication).int32(static_cast<uint32_t>(step)).bytes(data);
}

Reader await_answer(Channel& channel) {
  channel.flush();
  const Message message = channel.read();
  if (message.type != static_cast<char>(Request::kPassword)) throw malformed_scram("another message came in its place");
  return message.body;
}

std::string await_challenge(Channel& channel, Authentication step) {
  channel.flush();
  Message message = channel.read();
  if (message.type == static_cast<char>(Reply::kError)) throw read_error(message.body);
  if (message.type != static_cast<char>(Reply::kAuthentication) || message.body.int32() != static_cast<int32_t>(step)) {
    throw malformed_scram("another message came in its place");
  }
  return std::string(message.body.rest());
}

}  // namespace

ScramVerifier ScramVerifier::from_password(std::string_view password) {
  return derive_keys(password, random_bytes(kSaltSize), kDefaultIterations).verifier;
}

std::optional<ScramVerifier> ScramVerifier::parse(std::string_view text) {
  if (take_until(text, '$') != kScramMechanism) return std::nullopt;
  const std::optional<int32_t> iterations = parse_iterations(take_until(text, ':'));
  const std::string salt = from_base64(take_until(text, '$')).value_or("");
  const std::string stored_key = from_base64(take_until(text, ':')).value_or("");
  const std::string server_key = from_base64(text).value_or("");
  if (!iterations || salt.empty() || stored_key.size() != kSha256Size || server_key.size() != kSha256Size) {
    return std::nullopt;
  }
  return ScramVerifier{*iterations, salt, stored_key, server_key};
}

std::string ScramVerifier::to_text() const {
  return fmt::format("{}${}:{}${}:{}", kScramMechanism, iterations, to_base64(salt), to_base64(stored_key),
                     to_base64(server_key));
}

void demand_password(Channel& channel, std::string_view user, const std::optional<ScramVerifier>& verifier,
                     const std::function<void(bool)>& before_verdict) {
  const ScramVerifier keys = verifier.value_or(decoy_for(user));
  challenge(channel, Authentication::kSasl, std::string(kScramMechanism) + '\0' + '\0');
  Reader opening = await_answer(channel);
  if (opening.string() != kScramMechanism) throw malformed_scram("the mechanism is not the one offered");
  const std::string client_first(opening.bytes(static_cast<uint32_t>(opening.int32())));
  opening.expect_end();
  const std::string header = client_first.substr(0, kCannotBind.size());
  if (header != kCannotBind && header != kNotOfferedBinding) {
    throw malformed_scram("channel binding and authorization identities are not supported");
  }
  const std::string_view client_first_bare = std::string_view(client_first).substr(header.size());
  std::string_view rest = client_first_bare;
  take_attribute(rest, 'n');  // the start-up message has named the user
  const std::string nonce = std::string(take_attribute(rest, 'r')) + to_base64(random_bytes(kNonceSize));
  const std::string server_first = fmt::format("r={},s={},i={}", nonce, to_base64(keys.salt), keys.iterations);
  challenge(channel, Authentication::kSaslContinue, server_first);

  const std::string_view client_final = await_answer(channel).rest();
  const std::string_view without_proof = client_final.substr(0, client_final.rfind(",p="));
  rest = without_proof;
  if (take_bytes(rest, 'c') != header) throw malformed_scram("the channel binding has changed");
  if (take_attribute(rest, 'r') != nonce) throw malformed_scram("the nonce has changed");
  rest = client_final.substr(without_proof.size());
  take_char(rest, ',');
  const std::string proof = take_bytes(rest, 'p');
  if (proof.size() != kSha256Size || !rest.empty()) throw malformed_scram("the proof has the wrong size");

  const std::string transcript = fmt::format("{},{},{}", client_first_bare, server_first, without_proof);
  const std::string client_key = exclusive_or(proof, hmac_sha256(keys.stored_key, transcript));
  const bool is_right = same_secret(sha256(client_key), keys.stored_key) && verifier;
  if (before_verdict) before_verdict(is_right);
  if (!is_right) throw Error(kWrongPassword, "password authentication failed for user \"{}\"", user);
  challenge(channel, Authentication::kSaslFinal, "v=" + to_base64(hmac_sha256(keys.server_key, transcript)));
}

bool is_password(std::string_view password, std::string_view user, const std::optional<ScramVerifier>& verifier) {
  if (password.size() > ScramVerifier::kLongestPassword) return false;
  const ScramVerifier keys = verifier.value_or(decoy_for(user));
  return same_secret(derive_keys(password, keys.salt, keys.iterations).verifier.stored_key, keys.stored_key) &&
         verifier;
}

void prove_password(Channel& channel, Reader offer, std::string_view password) {
  for (std::string_view mechanism = offer.string(); mechanism != kScramMechanism; mechanism = offer.string()) {
    if (mechanism.empty()) throw not_supported("authentication by any mechanism but SCRAM-SHA-256");
  }
  const std::string client_nonce = to_base64(random_bytes(kNonceSize));
  const std::string client_first_bare = "n=,r=" + client_nonce;
  const std::string client_first = std::string(kCannotBind) + client_first_bare;
  channel.write(Request::kPassword).string(kScramMechanism).int32(client_first.size()).bytes(client_first);

  const std::string server_first = await_challenge(channel, Authentication::kSaslContinue);
  std::string_view rest = server_first;
  const std::string_view nonce = take_attribute(rest, 'r');
  if (!nonce.starts_with(client_nonce) || nonce == client_nonce) throw malformed_scram("the nonce has changed");
  const std::string salt = take_bytes(rest, 's');
  const std::optional<int32_t> iterations = parse_iterations(take_attribute(rest, 'i'));
  if (!iterations) {
    throw malformed_scram(fmt::format("the iteration count is not from 1 to {}", ScramVerifier::kMostIterations));
  }
  const PasswordKeys keys = derive_keys(password, salt, *iterations);
  const std::string without_proof = fmt::format("c={},r={}", to_base64(kCannotBind), nonce);
  const std::string transcript = fmt::format("{},{},{}", client_first_bare, server_first, without_proof);
  const std::string proof = exclusive_or(keys.client_key, hmac_sha256(keys.verifier.stored_key, transcript));
  channel.write(Request::kPassword).bytes(without_proof).bytes(",p=").bytes(to_base64(proof));

  const std::string server_final = await_challenge(channel, Authentication::kSaslFinal);
  rest = server_final;
  if (!same_secret(take_bytes(rest, 'v'), hmac_sha256(keys.verifier.server_key, transcript))) {
    throw Error(SqlState::kUnableToConnect, "the service could not prove that it knows the password");
  }
}

}  // namespace tenon::wire
