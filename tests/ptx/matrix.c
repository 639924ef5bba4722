#include "tests/ptx/forms.h"
const Row matrix_rows[]={{0}};
