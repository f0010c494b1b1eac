# find_package(ge) defines the target ge::ge, for both C and C++.
if(NOT TARGET ge::ge)
    get_filename_component(_ge_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
    add_library(ge::ge SHARED IMPORTED)
    set_target_properties(ge::ge PROPERTIES
        IMPORTED_LOCATION "${_ge_prefix}/lib/libge_capi${CMAKE_SHARED_LIBRARY_SUFFIX}"
        IMPORTED_NO_SONAME TRUE
        INTERFACE_INCLUDE_DIRECTORIES "${_ge_prefix}/include")
    if(CMAKE_CXX_COMPILER_LOADED)
        set_property(TARGET ge::ge PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_17)
    endif()
    unset(_ge_prefix)
endif()
