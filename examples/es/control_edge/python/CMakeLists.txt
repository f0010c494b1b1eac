# `cmake --build DIR --target sample_and_run_python` runs the sample in DIR.
cmake_minimum_required(VERSION 3.16)
project(control_edge NONE)

add_custom_target(sample_and_run_python
    COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/run_sample.sh" -t sample_and_run_python
    VERBATIM)
