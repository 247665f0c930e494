credent_module(core SOURCES executor.cpp memory_use.cpp PUBLIC Eigen3::Eigen PRIVATE TBB::tbb fmt::fmt)
