find_package(Boost REQUIRED)
rql_add_library(host rql_plan rql_storage)
target_link_libraries(rql_host PRIVATE Boost::headers ${CMAKE_DL_LIBS})
target_compile_definitions(rql_host PRIVATE BOOST_DLL_USE_STD_FS)
