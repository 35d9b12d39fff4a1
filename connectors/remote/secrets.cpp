#include "connectors/remote/secrets.h"

#include <re2/re2.h>

namespace tenon::connectors {

std::string mask_secrets(std::string message, std::string_view connection_string) {
  const RE2 assignment(R"((?is)(?:pwd|pass|secret|token|key|credential)\w*\s*=\s*(?:\{((?:[^}]|\}\})*)|([^;]*)))",
                       RE2::Latin1);
  re2::StringPiece rest(connection_string.data(), connection_string.size());
  for (std::string braced, plain; RE2::FindAndConsume(&rest, assignment, &braced, &plain);) {
    std::string unescaped = braced;
    RE2::GlobalReplace(&unescaped, "}}", "}");
    plain.erase(plain.find_last_not_of(' ') + 1);
    for (const std::string& secret : {braced, unescaped, plain}) {
      if (!secret.empty()) RE2::GlobalReplace(&message, RE2(RE2::QuoteMeta(secret), RE2::Latin1), "***");
    }
  }
  return message;
}

}  // namespace tenon::connectors
