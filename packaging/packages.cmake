# What `cmake --install` lays down, and the .deb and the tarball that `cpack` makes of it.

# The driver starts ../bin/tenon, so the two folders are fixed. Only the tarball has lib/tenon; an RPATH, unlike a
# RUNPATH, also serves the libraries that those there need.
# In a build folder CMake would otherwise pad the path with empty entries, which mean the working directory.
set_target_properties(tenon tenonodbc PROPERTIES INSTALL_RPATH $ORIGIN/../lib/tenon BUILD_WITH_INSTALL_RPATH ON)
target_link_options(tenon PRIVATE LINKER:--disable-new-dtags)
install(TARGETS tenon tenonodbc RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(FILES packaging/tenon.1 DESTINATION share/man/man1)
install(FILES packaging/tenon.bash DESTINATION share/bash-completion/completions RENAME tenon)
install(FILES README.md CHANGELOG.md ARCHITECTURE.md CONTRIBUTING.md DESTINATION share/doc/tenon)
install(DIRECTORY docs examples DESTINATION share/doc/tenon PATTERN *.state EXCLUDE)
# The page's editor is built into the program.
install(FILES /usr/share/doc/libjs-codemirror/copyright DESTINATION share/doc/tenon/licences RENAME libjs-codemirror)

install(FILES packaging/tenon.service DESTINATION lib/systemd/system COMPONENT debian EXCLUDE_FROM_ALL)
install(SCRIPT packaging/bundle_libraries.cmake COMPONENT tarball EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/packaging/each_package.cmake)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME tenon-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Tenon project")
set(CPACK_PACKAGE_DESCRIPTION "Tenon joins files, PostgreSQL, MySQL, SQLite, Trino and ODBC sources without loading them.
It has a shell, an ODBC driver, and a service for PostgreSQL's clients and HTTP.")
set(CPACK_STRIP_FILES ON)
set(CPACK_TENON_BUILD ${PROJECT_BINARY_DIR})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded on first use, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libpq5, libmariadb3, libcurl4, libldap-2.5-0, libodbc2, libxlsxwriter4, libisal2, libicu72, odbcinst, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS unixodbc)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/postinst ${PROJECT_SOURCE_DIR}/packaging/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
