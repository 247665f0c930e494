credent_module(core SOURCES dense.cpp executor.cpp memory_use.cpp
               PUBLIC Eigen3::Eigen PRIVATE TBB::tbb fmt::fmt)
credent_vectorise(dense.cpp)
