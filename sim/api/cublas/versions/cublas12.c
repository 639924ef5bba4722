// libcublas.so.12 and libcublasLt.so.12
#define IN_CUBLAS_12
#include "sim/api/library.h"
