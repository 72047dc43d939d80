// Catch2 2 is one header, whose implementation is compiled here, once. Catch2 3 brings its own library.
#define CATCH_CONFIG_RUNNER
#include "catch.hpp"

int main(int argc, char** argv) { return Catch::Session().run(argc, argv); }
