file(GLOB entry_points CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} api/*.cpp)
file(GLOB windows_only CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} windows/*.cpp)
tenon_folder(odbc_driver USES core wire LIBRARIES odbcinst EXCEPT ${entry_points} ${windows_only})

# The driver manager exports the same names, so the driver binds its own symbols and shows only the entry points.
add_library(tenonodbc MODULE ${entry_points} ${PROJECT_SOURCE_DIR}/types/table.cpp)
target_compile_definitions(tenonodbc PRIVATE TENON_ONLY_BASIC_TYPES)
set_target_properties(tenonodbc PROPERTIES CXX_VISIBILITY_PRESET default
                                           LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(tenonodbc PRIVATE tenon_odbc_driver)
target_link_options(tenonodbc PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                      LINKER:-Bsymbolic LINKER:--no-undefined LINKER:--gc-sections)
