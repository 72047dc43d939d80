#define FEWDIM_EXTERN
#include "compiled_tensor.hpp"
