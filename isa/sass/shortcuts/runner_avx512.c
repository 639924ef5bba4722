// The Makefile turns the instruction set on for this file.
#include "isa/sass/shortcuts/runner.h"

const Runner avx512_runner = {run_one, run_many, run_straight};
