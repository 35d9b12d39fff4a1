#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>

#include "core/deep_thread.h"

int main(int argc, char** argv) {
  int status = 1;
  tenon::DeepThread([&] { status = Catch::Session().run(argc, argv); }).join();
  return status;
}
