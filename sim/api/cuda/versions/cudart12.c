// libcudart.so.12.
#define IN_CUDART_12
#include "sim/api/library.h"
