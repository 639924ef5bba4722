// libcudart.so.13.
#define IN_CUDART_13
#include "sim/api/library.h"
