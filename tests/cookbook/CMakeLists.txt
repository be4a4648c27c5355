add_test(NAME cookbook_against_scipy COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/twins.py $<TARGET_FILE:rql>)
