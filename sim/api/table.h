// The notation of calls.def, the one table of entry points. A row gives the names under which the
// APIs have one call, its parameters, and an expression that carries it out:
//
//   CALL((parameters), expression, names...)          With the lock, and a `caller`. The
//                                                     expression is a Status.
//   PLAIN(type, (parameters), expression, names...)   With neither.
//   REFUSED(names...)                                 Says that it is not supported.
//
// A row may leave out last parameters that it has no use for. A file that includes the table first
// defines ON_CALL, ON_PLAIN and ON_REFUSED, and each is then expanded once for each name, with:
//
//   symbol        what liblanesim-runtime.so exports it as
//   name          what programs call it
//   api, version  the version is the first that has it, in the driver API
//   is_twin       whether its null stream is the thread's own
//   library       ANY; or the one library that has it, if it differs between versions
#pragma once

#define NAMED(api, name) (name, name, api, 0, false, ANY)

#define CU(name, version) (cu##name, cu##name, API_DRIVER, version, false, ANY)
#define CU_TWIN(name, version) (cu##name, cu##name, API_DRIVER, version, true, ANY)
#define CU_PTSZ(name, version) CU(name, version), CU_TWIN(name##_ptsz, version)
#define CU_PTDS(name, version) CU(name, version), CU_TWIN(name##_ptds, version)

#define TWIN(api, name) (name, name, api, 0, true, ANY)
#define CUDA(name) NAMED(API_CUDA, cuda##name)
#define CUDA_PTSZ(name) CUDA(name), TWIN(API_CUDA, cuda##name##_ptsz)
#define CUDA_PTDS(name) CUDA(name), TWIN(API_CUDA, cuda##name##_ptds)
#define HIP(name) NAMED(API_HIP, hip##name)
#define HIP_SPT(name) HIP(name), TWIN(API_HIP, hip##name##_spt)

#define ONLY_IN(library, api, name, is_twin)                                                       \
    (lanesim_##library##_##name, name, api, 0, is_twin, library)
#define CUDA_IN(major, name) ONLY_IN(CUDART_##major, API_CUDA, cuda##name, false)
#define CUDA_PTSZ_IN(major, name)                                                                  \
    CUDA_IN(major, name), ONLY_IN(CUDART_##major, API_CUDA, cuda##name##_ptsz, true)
#define HIP_5(name) ONLY_IN(AMDHIP_5, API_HIP, hip##name, false)
#define HIP_6(name) ONLY_IN(AMDHIP_6, API_HIP, hip##name, false)
#define HIP_7(name) ONLY_IN(AMDHIP_7, API_HIP, hip##name, false)
#define HIP_SINCE_6(name) HIP_6(name), HIP_7(name)

#define CALL(parameters, expression, ...) EACH_NAME(ON_CALL, (parameters, expression), __VA_ARGS__)
#define PLAIN(type, parameters, expression, ...)                                                   \
    EACH_NAME(ON_PLAIN, (type, parameters, expression), __VA_ARGS__)
#define REFUSED(...) EACH_NAME(ON_REFUSED, (void), __VA_ARGS__)

#define UNPACK(...) __VA_ARGS__
#define APPLY(macro, ...) macro(__VA_ARGS__)
#define EACH_1(macro, row, name) APPLY(macro, UNPACK row, UNPACK name)
#define EACH_2(macro, row, name, ...) EACH_1(macro, row, name) EACH_1(macro, row, __VA_ARGS__)
#define EACH_3(macro, row, name, ...) EACH_1(macro, row, name) EACH_2(macro, row, __VA_ARGS__)
#define EACH_4(macro, row, name, ...) EACH_1(macro, row, name) EACH_3(macro, row, __VA_ARGS__)
#define EACH_5(macro, row, name, ...) EACH_1(macro, row, name) EACH_4(macro, row, __VA_ARGS__)
#define EACH_6(macro, row, name, ...) EACH_1(macro, row, name) EACH_5(macro, row, __VA_ARGS__)
#define EACH_7(macro, row, name, ...) EACH_1(macro, row, name) EACH_6(macro, row, __VA_ARGS__)
#define EACH_8(macro, row, name, ...) EACH_1(macro, row, name) EACH_7(macro, row, __VA_ARGS__)
#define EACH_9(macro, row, name, ...) EACH_1(macro, row, name) EACH_8(macro, row, __VA_ARGS__)
#define EACH_10(macro, row, name, ...) EACH_1(macro, row, name) EACH_9(macro, row, __VA_ARGS__)
#define EACH_11(macro, row, name, ...) EACH_1(macro, row, name) EACH_10(macro, row, __VA_ARGS__)
#define EACH_12(macro, row, name, ...) EACH_1(macro, row, name) EACH_11(macro, row, __VA_ARGS__)
#define EACH_13(macro, row, name, ...) EACH_1(macro, row, name) EACH_12(macro, row, __VA_ARGS__)
#define EACH_14(macro, row, name, ...) EACH_1(macro, row, name) EACH_13(macro, row, __VA_ARGS__)
#define EACH_15(macro, row, name, ...) EACH_1(macro, row, name) EACH_14(macro, row, __VA_ARGS__)
#define EACH_16(macro, row, name, ...) EACH_1(macro, row, name) EACH_15(macro, row, __VA_ARGS__)
#define SEVENTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, chosen, ...) chosen
#define EACH_NAME(macro, row, ...)                                                                 \
    SEVENTEENTH(__VA_ARGS__, EACH_16, EACH_15, EACH_14, EACH_13, EACH_12, EACH_11, EACH_10,        \
                EACH_9, EACH_8, EACH_7, EACH_6, EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, 0)         \
    (macro, row, __VA_ARGS__)

#define PUBLIC __attribute__((visibility("default")))
