# The service's behaviour as a whole is tested in tests/python/test_service*.py.
credent_test(serve SOURCES guard_test.cpp threads_test.cpp LINK credent::serve fmt::fmt)
