#include "tests/validate/published.h"

static const CurveKind latency_a = {
    "latency", "A/{footprint_KiB}", "cycles_mean", "cycles_mean", 10, USE_ALL};
static const CurveKind latency_b = {"latency", "B/{footprint_KiB}", "cycles", "cycles", 10,
                                    USE_ALL};
static const CurveKind index_chase = {
    "latency", "index/{footprint_bytes}", "cycles", "cycles", 10, USE_PLATEAUS};
static const CurveKind cache_a = {"cache", "A/{footprint_KiB}", "GBps", "GBps", 10, USE_ALL};
static const CurveKind cache_b = {"cache", "B/{footprint_KiB}", "GBps", "GBps", 10, USE_ALL};
static const CurveKind l2_cache_a = {"cache", "L2A/{footprint_KiB}", "GBps", "GBps", 10, USE_ALL};
static const CurveKind l2_cache_b = {"cache", "L2B/{footprint_KiB}", "GBps", "GBps", 10, USE_ALL};
static const CurveKind stream_a = {
    "stream", "A/{}/{block_threads}/{blocks_per_sm}", "init", "stencil5", 12, USE_ALL};
static const CurveKind stream_b = {"stream", "B/{}/{block_threads}", "init", "stencil5", 12,
                                   USE_ALL};
static const CurveKind stream_c = {"stream", "C/{}/{threads_per_sm}", "init", "stencil5", 12,
                                   USE_ALL};
static const CurveKind l2_stream = {
    "stream", "L2/{}/{block_threads}/{blocks_per_sm}/{two_arrays_KiB}", "read", "write", 11,
    USE_ALL};
static const CurveKind plain_from_4 = {"small_kernels", "plain/{elements}/{}", "b4", "b1024", 12,
                                       USE_ALL};
static const CurveKind graph_from_4 = {"small_kernels", "graph/{elements}/{}", "b4", "b1024", 12,
                                       USE_ALL};
static const CurveKind plain = {"small_kernels", "plain/{elements}/{}", "b32", "b1024", 12,
                                USE_ALL};
static const CurveKind graph = {"small_kernels", "graph/{elements}/{}", "b32", "b1024", 12,
                                USE_ALL};
static const CurveKind grid_sync = {"small_kernels", "gsync/{elements}/{}", "b32", "b1024", 12,
                                    USE_ALL};
static const CurveKind strides = {
    "strides", "{type}/{pattern}/{arg}", "bytes_per_cycle", "bytes_per_cycle", 23, USE_ALL};
static const CurveKind roofline_a = {"roofline", "A/{fma_steps}", "GFLOPs", "GFLOPs", 10, USE_ALL};
static const CurveKind roofline_b = {"roofline", "B/{fma_steps}", "GFLOPs", "GFLOPs", 10, USE_ALL};
static const CurveKind incore = {"incore", "{op}/{warps}/{}",    "ilp1", "ilp8",
                                 18,       USE_FEW_CHAINS_OR_FMA};

static const char gh200[] = "dram.bandwidth=4000GB/s";

// The V100 of gpu-benches is a PCIe board, whose latency curve records 1380 MHz.
const PublishedCurve published_curves[] = {
    {"v100", "cuda-incore-v100", &incore, "1380", ""},
    {"v100", "gpu-cache-v100", &cache_b, "1380", ""},
    {"v100", "gpu-latency-v100", &latency_a, "1380", ""},
    {"v100", "gpu-stream-v100", &stream_a, "1380", ""},
    {"v100", "index-chase-v100", &index_chase, "", ""},
    {"t4", "gpu-roofline-t4_900mhz", &roofline_a, "900", ""},
    {"a100", "gpu-cache-a100_80", &cache_a, "1410", ""},
    {"a100", "gpu-l2-cache-a100_80", &l2_cache_a, "1410", ""},
    {"a100", "gpu-l2-stream-a100_80", &l2_stream, "1410", ""},
    {"a100", "gpu-latency-a100_80", &latency_a, "1410", ""},
    {"a100", "gpu-small-kernels-a100_80", &plain_from_4, "1410", ""},
    {"a100", "gpu-small-kernels-a100_80_graph", &graph_from_4, "1410", ""},
    {"a100", "gpu-small-kernels-a100_80_gsync", &grid_sync, "1410", ""},
    {"a100", "gpu-stream-a100_80", &stream_a, "1410", ""},
    {"a100", "gpu-strides-a100", &strides, "1410", ""},
    {"a100-40gb", "gpu-latency-a100_40", &latency_b, "1410", ""},
    {"a100-40gb", "gpu-roofline-a100_40", &roofline_b, "1410", ""},
    {"a100-40gb", "gpu-stream-a100_40", &stream_c, "1410", ""},
    {"h100-pcie", "gpu-cache-h100_pcie", &cache_b, "1755", ""},
    {"h100-pcie", "gpu-l2-cache-h100_pcie", &l2_cache_b, "1755", ""},
    {"h100-pcie", "gpu-latency-h100_pcie", &latency_b, "1755", ""},
    {"h100-pcie", "gpu-stream-h100_pcie", &stream_b, "1755", ""},
    {"h100", "index-chase-h100_sxm", &index_chase, "", ""},
    {"h200", "gpu-l2-cache-h200", &l2_cache_a, "1980", ""},
    {"h200", "gpu-roofline-h200", &roofline_b, "1980", ""},
    {"h200", "gpu-small-kernels-h200", &plain, "1980", ""},
    {"h200", "gpu-small-kernels-h200_graph", &graph, "1980", ""},
    {"h200", "gpu-strides-h200", &strides, "1980", ""},
    {"h200", "gpu-l2-stream-gh200", &l2_stream, "1980", gh200},
    {"h200", "gpu-latency-gh200", &latency_a, "1980", gh200},
    {"h200", "gpu-stream-gh200", &stream_a, "1980", gh200},
    {"h200", "index-chase-gh200", &index_chase, "1980", gh200},
    {"b200", "index-chase-b200", &index_chase, "", ""},
    {"b200", "gpu-roofline-gb200", &roofline_a, "1200", "sm.count=152"},
    {"b300", "index-chase-b300", &index_chase, "", ""},
    {0},
};

const Omission omissions[] = {
    {"the steps of index-chase", "its chains may cover only part of the buffer"},
    {"ilp6 to ilp8 of DDIV and DSQRT", "they seem to lack a division by the number of chains"},
    {"gpu-cache-a100_80_2023", "an older run of gpu-cache-a100_80"},
    {"gpu-cache-gb200, gpu-l2-cache-gb200", "doubtful, or at an unknown clock"},
    {"gpu-roofline-t4", "limited by power"},
    {"gpu-small-kernels-h200_gsync and _pt", "their grids seem smaller than the source asks for"},
    {"*-a100_pcie, *-a100_sxm, *-h200_nvl, *-h800_pcie", "assigned to no preset"},
    {0},
};
