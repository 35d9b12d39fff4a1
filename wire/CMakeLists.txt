# posix/ and windows/ hold each system's sockets, TLS and cryptography.
find_package(OpenSSL 3 REQUIRED)
file(GLOB windows_only CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} windows/*.cpp)
tenon_folder(wire USES vector LIBRARIES OpenSSL::SSL OpenSSL::Crypto idn EXCEPT ${windows_only})
