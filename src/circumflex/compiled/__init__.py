"""How kernels are compiled and cached, and the two machine types that they compute in."""
