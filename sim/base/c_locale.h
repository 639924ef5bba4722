// lanesim also runs inside other people's programs, whose locale may have a decimal comma. A thread
// that works for it therefore uses the C locale meanwhile.
#pragma once

#include <locale.h>

// Returns the locale that the thread had, for uselocale when it is done.
locale_t use_c_locale(void);
