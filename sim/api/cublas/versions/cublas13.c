// libcublas.so.13 and libcublasLt.so.13
#define IN_CUBLAS_13
#include "sim/api/library.h"
