# Clang for 64-bit Windows, with the libraries and linker of Debian's MinGW-w64. Only its POSIX flavour has std::mutex.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_CXX_COMPILER_TARGET x86_64-w64-mingw32)
# Its libstdc++ keeps thread-local variables as g++ does.
set(CMAKE_CXX_FLAGS_INIT "-femulated-tls -pthread")
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
