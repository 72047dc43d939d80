#pragma once

// The project's own programs that fit are built with this file included first. They then share the one copy of the fit
// in compiled_fit.cpp, which would otherwise take most of the time to compile each. Users need neither file.

#include <fewdim/learn.hpp>

namespace fewdim::detail {

extern template Fitted<double> fit_table(const Table<double>&, Vector<double>, const Options&, double);

}  // namespace fewdim::detail
