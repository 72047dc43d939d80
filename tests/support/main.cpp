// Catch2 2 is one header, whose implementation and main() are compiled here, once. Catch2 3 brings its own library.
#define CATCH_CONFIG_MAIN
#include "catch.hpp"
