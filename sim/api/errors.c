// The driver's statuses in each API's numbers and words. HIP has the runtime's numbers.
#include "sim/api/cublas/handles.h"

// The runtime's number, and the driver API's if that differs.
static const struct {
    int runtime, driver;
} numbers[STATUS_COUNT] = {
    [STATUS_NOT_READY] = {600, 0},
    [STATUS_NOT_SUPPORTED] = {801, 0},
    [STATUS_NOT_PERMITTED] = {800, 0},
    [STATUS_NOT_INITIALISED] = {3, 0},
    [STATUS_NOT_FOUND] = {500, 0},
    [STATUS_OUT_OF_MEMORY] = {2, 0},
    [STATUS_SYSTEM_ERROR] = {304, 0},
    [STATUS_BAD_VALUE] = {1, 0},
    [STATUS_BAD_HANDLE] = {400, 0},
    [STATUS_BAD_STATE] = {401, 0},
    [STATUS_BAD_DEVICE] = {101, 0},
    [STATUS_BAD_CONTEXT] = {201, 0},
    [STATUS_DESTROYED_CONTEXT] = {709, 0},
    [STATUS_BAD_LIMIT] = {215, 0},
    [STATUS_BAD_RESOURCE_TYPE] = {914, 0},
    [STATUS_BAD_PARTITION] = {915, 0},
    [STATUS_NO_PEER_ACCESS] = {705, 0},
    [STATUS_BAD_PITCH] = {12, 1},
    [STATUS_BAD_DIRECTION] = {21, 1},
    [STATUS_BAD_SYMBOL] = {13, 500},
    [STATUS_BAD_FORMAT] = {20, 1},
    [STATUS_BAD_FILTER] = {26, 1},
    [STATUS_BAD_NORMALISATION] = {27, 1},
    [STATUS_ALREADY_REGISTERED] = {712, 0},
    [STATUS_NOT_REGISTERED] = {713, 0},
    [STATUS_NO_FILE] = {301, 0},
    [STATUS_BAD_IMAGE] = {200, 0},
    [STATUS_BAD_ASSEMBLY] = {218, 0},
    [STATUS_ASSEMBLY_TOO_NEW] = {222, 0},
    [STATUS_NO_CODE_FOR_GPU] = {209, 0},
    [STATUS_BAD_FUNCTION] = {98, 400},
    [STATUS_BAD_SHAPE] = {9, 1},
    [STATUS_NO_SHAPE] = {52, 1},
    [STATUS_BAD_CLUSTER] = {912, 0},
    [STATUS_BLOCK_TOO_LARGE] = {701, 0},
    [STATUS_COOPERATIVE_TOO_LARGE] = {720, 0},
    [STATUS_ILLEGAL_ADDRESS] = {700, 0},
    [STATUS_MISALIGNED_ADDRESS] = {716, 0},
    [STATUS_ILLEGAL_INSTRUCTION] = {715, 0},
    [STATUS_BAD_PC] = {718, 0},
    [STATUS_TRAP] = {719, 0},
    [STATUS_ASSERTION] = {710, 0},
    [STATUS_TIMEOUT] = {702, 0},
    [STATUS_CAPTURE_FORBIDS] = {900, 0},
    [STATUS_CAPTURE_INVALIDATED] = {901, 0},
    [STATUS_CAPTURE_MERGE] = {902, 0},
    [STATUS_CAPTURE_UNMATCHED] = {903, 0},
    [STATUS_CAPTURE_UNJOINED] = {904, 0},
    [STATUS_CAPTURE_ISOLATION] = {905, 0},
    [STATUS_CAPTURE_IMPLICIT] = {906, 0},
    [STATUS_CAPTURED_EVENT] = {907, 0},
    [STATUS_CAPTURE_WRONG_THREAD] = {908, 0},
    [STATUS_LOSSY_QUERY] = {402, 0},
    [STATUS_UPDATE_FAILED] = {910, 0},
};

int error_number(Api api, Status status) {
    if (api == API_CUBLAS)
        return blas_status_number(status);
    if (api == API_HIP && (status == STATUS_MISALIGNED_ADDRESS || status == STATUS_BAD_PC))
        status = STATUS_ILLEGAL_ADDRESS; // HIP has no error for those
    return api == API_DRIVER && numbers[status].driver ? numbers[status].driver
                                                       : numbers[status].runtime;
}

typedef struct {
    int number;
    const char *names[API_COUNT], *text;
} ErrorWords;

static const ErrorWords *words_for(Api api, int number) {
    static const ErrorWords known[] = {
        {0, {"CUDA_SUCCESS", "cudaSuccess", "hipSuccess"}, "no error"},
#define ERROR(number, runtime, driver, text)                                                       \
    {number, {"CUDA_ERROR_" #driver, "cudaError" #runtime, "hipError" #runtime}, text},
#include "sim/api/errors.def"
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].number == number && !ends_with(known[i].names[api], "NONE"))
            return &known[i];
    }
    return NULL;
}

const char *error_name(Api api, int number) {
    static const struct {
        int number;
        const char *name;
    } hips_own[] = {{2, "hipErrorOutOfMemory"},         {3, "hipErrorNotInitialized"},
                    {4, "hipErrorDeinitialized"},       {200, "hipErrorInvalidImage"},
                    {201, "hipErrorInvalidContext"},    {209, "hipErrorNoBinaryForGpu"},
                    {218, "hipErrorInvalidKernelFile"}, {400, "hipErrorInvalidHandle"},
                    {500, "hipErrorNotFound"},          {702, "hipErrorLaunchTimeOut"}};
    for (size_t i = 0; api == API_HIP && i < COUNT_OF(hips_own); i++) {
        if (hips_own[i].number == number)
            return hips_own[i].name;
    }
    const ErrorWords *words = words_for(api, number);
    return words ? words->names[api] : NULL;
}

const char *error_text(Api api, int number) {
    enum { NO_DEVICE = 100 };
    const ErrorWords *words = words_for(api, number);
    if (api == API_HIP && number == NO_DEVICE)
        return "no ROCm-capable device is detected";
    return words ? words->text : NULL;
}

int answer_text(const char **answer, const char *text) {
    OFFER(answer, text);
    return error_number(API_DRIVER, ok_if(answer && text, STATUS_BAD_VALUE));
}
