cmake_minimum_required(VERSION 3.16)
project(control_edge CXX)

find_package(ge REQUIRED)
add_executable(sample src/make_control_edge_graph.cpp)
target_link_libraries(sample PRIVATE ge::ge)
