// libamdhip64.so.6.
#define IN_AMDHIP_6
#include "sim/api/library.h"
