# One test program for each part of the module.
