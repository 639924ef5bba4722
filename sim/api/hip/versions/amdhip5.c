// libamdhip64.so.5.
#define IN_AMDHIP_5
#include "sim/api/library.h"
