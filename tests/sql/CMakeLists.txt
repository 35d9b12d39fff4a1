# Every path through the engine must give the answers that these files hold.
function(tenon_sql_test name)
  list(TRANSFORM ARGN PREPEND --set=)
  add_test(NAME ${name} COMMAND tenon test ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

tenon_sql_test(sql)
tenon_sql_test(sql_spilled index_cache_size=1kB data_cache_size=1kB threads=4)
tenon_sql_test(sql_merge join_algorithm=merge)
tenon_sql_test(sql_nested_loop join_algorithm=nested_loop)
