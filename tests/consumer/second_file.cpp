// With the library included here too, linking fails on any definition of its own that is not inline.
#include <fewdim/fewdim.hpp>

fewdim::Vector<SCALAR> respond(const fewdim::Matrix<SCALAR>& X) { return (X.col(0) - X.col(3)).array().square(); }
