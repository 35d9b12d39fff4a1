#include "core/shared_library.h"

#include <dlfcn.h>

#include "core/error.h"

namespace tenon {

void* library_function(const char* library, const char* name) {
  void* const loaded = dlopen(library, RTLD_NOW);
  if (void* function = loaded != nullptr ? dlsym(loaded, name) : nullptr) return function;
  throw Error(SqlState::kUndefinedFile, "could not load {} from {}", name, library)
      .hint("Install the package that holds that library.");
}

}  // namespace tenon
