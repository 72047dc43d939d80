// With the library included here too, linking fails on any definition of its own that is not inline.
#include <fewdim/fewdim.hpp>

Eigen::VectorXd respond(const Eigen::MatrixXd& X) { return (X.col(0) - X.col(3)).array().square(); }
