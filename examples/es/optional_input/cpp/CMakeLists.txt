cmake_minimum_required(VERSION 3.16)
project(optional_input CXX)

find_package(ge REQUIRED)
add_executable(sample src/make_batchnorm_graph.cpp)
target_link_libraries(sample PRIVATE ge::ge)
