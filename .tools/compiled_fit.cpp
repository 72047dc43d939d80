#include "compiled_fit.hpp"

namespace fewdim::detail {

template Fitted<double> fit_table(const Table<double>&, Vector<double>, const Options&, double);

}  // namespace fewdim::detail
