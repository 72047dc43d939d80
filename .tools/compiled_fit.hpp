#pragma once

// The project's own programs that fit are built with this file included first. They then share the one copy of the fit
// in compiled_fit.cpp, which would otherwise take most of the time to compile each. Users need neither file.

#include <fewdim/learn.hpp>

#ifndef FEWDIM_EXTERN
#define FEWDIM_EXTERN extern
#endif

namespace fewdim::detail {

FEWDIM_EXTERN template Fitted<double> fit_table(const Table<double>&, Vector<double>, const Options&, double);
FEWDIM_EXTERN template Fitted<double> fit_sampler(SampleSource<double>&, Call<double>&);
FEWDIM_EXTERN template Spectrum<double> spectrum(Matrix<double>);
FEWDIM_EXTERN template class DenseStorage<double, double, true>;
FEWDIM_EXTERN template class DenseStorage<double, double, false>;
FEWDIM_EXTERN template class DenseStorage<double, float, true>;
FEWDIM_EXTERN template class DenseStorage<double, float, false>;

}  // namespace fewdim::detail
