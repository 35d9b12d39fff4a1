// Keeps a catalog's passwords and verifiers from the machine's other accounts.
#pragma once

#include "catalog/snapshot.h"

namespace tenon::catalog {

// Secrets are roles, user mappings, and the options of servers that can hold a password.
[[nodiscard]] bool holds_secrets(const Contents& contents);
[[nodiscard]] bool adds_secrets(const Contents& before, const Contents& after);

// Takes from a file and its side files every permission but the owner's. False if the file's own cannot be changed.
// No umask leaves a catalog that only its owner and its group can write, so that is a choice, and stays.
bool make_private(const std::filesystem::path& file);

}  // namespace tenon::catalog
