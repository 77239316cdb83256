# find_package(glsan) gives the targets glsan::glsan, the program, and glsan::header, for <glsan.h>, and
#
#     glsan_add_test(NAME name COMMAND program [argument...]
#                    [OPTIONS glsan-option...] [WORKING_DIRECTORY folder] [CONFIGURATIONS configuration...])
#
# which is add_test with the command under glsan: the test fails by its own findings, and they carry its name.
# Every test also gets GLSAN_TEST_OPTIONS, and leaves a JSON report in GLSAN_REPORT_DIR for `glsan --from`.
cmake_policy(PUSH)
cmake_policy(VERSION 3.18...3.25)

if(NOT TARGET glsan::glsan)
    get_filename_component(_glsan_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
    get_filename_component(_glsan_prefix "${_glsan_prefix}/../../.." ABSOLUTE)
    add_executable(glsan::glsan IMPORTED)
    set_target_properties(glsan::glsan PROPERTIES IMPORTED_LOCATION "${_glsan_prefix}/bin/glsan")
    add_library(glsan::header INTERFACE IMPORTED)
    set_target_properties(glsan::header PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_glsan_prefix}/include"
                                                   INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")
    unset(_glsan_prefix)
endif()

set(GLSAN_TEST_OPTIONS "" CACHE STRING "glsan's options for every test, as a list")
set(GLSAN_REPORT_DIR "${CMAKE_BINARY_DIR}/glsan" CACHE PATH "Where each test leaves its JSON report")

function(glsan_add_test)
    cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;WORKING_DIRECTORY" "COMMAND;OPTIONS;CONFIGURATIONS")
    if(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND OR DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "usage: glsan_add_test(NAME name COMMAND program [argument...] [OPTIONS option...])")
    endif()

    # The hash keeps apart names that differ only in punctuation or in their folder.
    string(MAKE_C_IDENTIFIER "${arg_NAME}" report)
    string(SUBSTRING "${report}" 0 100 report)
    string(MD5 hash "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}")
    string(SUBSTRING "${hash}" 0 8 hash)
    file(MAKE_DIRECTORY "${GLSAN_REPORT_DIR}")

    # Through bracket arguments, since expanding a list would drop empty ones and split at semicolons.
    set(call "add_test(NAME [==[${arg_NAME}]==] COMMAND $<TARGET_FILE:glsan::glsan> [==[--mark=${arg_NAME}]==]")
    string(APPEND call " [==[--json=${GLSAN_REPORT_DIR}/${report}-${hash}.json]==]")
    foreach(word IN LISTS GLSAN_TEST_OPTIONS arg_OPTIONS)
        string(APPEND call " [==[${word}]==]")
    endforeach()
    set(separator " --")
    foreach(word IN LISTS arg_COMMAND)
        if(separator AND word MATCHES "^[A-Za-z0-9_.+:-]+$")
            # As in add_test, the target may be defined later. $<IF> would look up a mere program too.
            set(word "$<$<TARGET_EXISTS:${word}>:$<TARGET_FILE:${word}>>$<$<NOT:$<TARGET_EXISTS:${word}>>:${word}>")
        endif()
        string(APPEND call "${separator} [==[${word}]==]")
        set(separator "")
    endforeach()
    if(DEFINED arg_WORKING_DIRECTORY)
        string(APPEND call " WORKING_DIRECTORY [==[${arg_WORKING_DIRECTORY}]==]")
    endif()
    if(DEFINED arg_CONFIGURATIONS)
        string(APPEND call " CONFIGURATIONS ${arg_CONFIGURATIONS}")
    endif()
    cmake_language(EVAL CODE "${call})")
endfunction()

cmake_policy(POP)
