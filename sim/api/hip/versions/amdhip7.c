// libamdhip64.so.7.
#define IN_AMDHIP_7
#include "sim/api/library.h"
