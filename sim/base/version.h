#pragma once

#define LANESIM_VERSION "0.1.0"
