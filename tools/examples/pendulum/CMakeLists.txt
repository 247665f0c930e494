# A project of its own, which builds against an installed credent:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/track
cmake_minimum_required(VERSION 3.22)
project(pendulum LANGUAGES CXX)

find_package(credent 0.1 REQUIRED)
credent_add_model(pendulum_model HEADER pendulum.hpp TYPE Pendulum)

add_executable(track track.cpp)
target_link_libraries(track PRIVATE credent::credent pendulum_model)
