// The two parts of `make validate`. Each prints its report.
#pragma once

#include "tests/validate/request.h"

Verdict validate_curves(const Request *request, Error *error);
Verdict validate_programs(const Request *request, Error *error);
