#define FEWDIM_EXTERN
#include "compiled_fit.hpp"
