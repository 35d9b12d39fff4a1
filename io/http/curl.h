// libcurl, which is loaded on first use.
#pragma once

#include <curl/curl.h>

#include <new>

#include "core/shared_library.h"

#define CURL_CALL(name) TENON_LOADED("libcurl.so.4", curl_##name)

namespace tenon::http {

template <typename T>
T* made(T* handle) {
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

}  // namespace tenon::http
