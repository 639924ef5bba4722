// Makes one of the libraries that programs name. Most calls are in liblanesim-runtime.so, on which
// it depends. Those that differ between versions are there under other names, and it gives them
// their own. The file that includes this says which, as with IN_CUDART_12.
#include "sim/api/table.h"

// The loader calls the resolver, and binds the program straight to what that returns.
#define FORWARD(symbol, name)                                                                      \
    PUBLIC void symbol(void);                                                                      \
    __attribute__((used, no_sanitize("address", "thread"))) static void (*resolve_##name(void))(   \
        void) {                                                                                    \
        return symbol;                                                                             \
    }                                                                                              \
    PUBLIC void name(void) __attribute__((ifunc("resolve_" #name)));

#define FORWARD_IN_ANY(...)
#ifdef IN_CUDART_12
#define FORWARD_IN_CUDART_12 FORWARD
#else
#define FORWARD_IN_CUDART_12(...)
#endif
#ifdef IN_CUDART_13
#define FORWARD_IN_CUDART_13 FORWARD
#else
#define FORWARD_IN_CUDART_13(...)
#endif
#ifdef IN_CUBLAS_12
#define FORWARD_IN_CUBLAS_12 FORWARD
#else
#define FORWARD_IN_CUBLAS_12(...)
#endif
#ifdef IN_CUBLAS_13
#define FORWARD_IN_CUBLAS_13 FORWARD
#else
#define FORWARD_IN_CUBLAS_13(...)
#endif
#ifdef IN_AMDHIP_5
#define FORWARD_IN_AMDHIP_5 FORWARD
#else
#define FORWARD_IN_AMDHIP_5(...)
#endif
#ifdef IN_AMDHIP_6
#define FORWARD_IN_AMDHIP_6 FORWARD
#else
#define FORWARD_IN_AMDHIP_6(...)
#endif
#ifdef IN_AMDHIP_7
#define FORWARD_IN_AMDHIP_7 FORWARD
#else
#define FORWARD_IN_AMDHIP_7(...)
#endif

#define ON_NAME(symbol, name, api, version, is_twin, library) FORWARD_IN_##library(symbol, name)
#define ON_CALL(parameters, expression, ...) ON_NAME(__VA_ARGS__)
#define ON_PLAIN(type, parameters, expression, ...) ON_NAME(__VA_ARGS__)
#define ON_REFUSED(parameters, ...) ON_NAME(__VA_ARGS__)

#include "sim/api/calls.def"
