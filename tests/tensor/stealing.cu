// Cluster launch control. Blocks take over the work of clusters that have not started, and between
// them must do each block's work once.
#include "../../traces/async.cuh"
#include "../programs/check.cuh"

enum { X = 62, Y = 9, Z = 12, BLOCKS = X * Y * Z };

#define TRY_CANCEL(space, multicast, ...)                                                          \
    asm volatile("clusterlaunchcontrol.try_cancel.async" space                                     \
                 ".mbarrier::complete_tx::bytes" multicast ".b128 [%0], [%1];" ::__VA_ARGS__       \
                 : "memory")
#define QUERY(text)                                                                                \
    asm volatile("{.reg .b128 answer; .reg .pred p; ld.shared.b128 answer, [%3]; "                 \
                 "clusterlaunchcontrol.query_cancel." text ";}"                                    \
                 : "+r"(at.x), "+r"(at.y), "+r"(at.z)                                              \
                 : "r"(shared_address(&answer))                                                    \
                 : "memory")

template <int CLUSTER, bool IS_GENERIC>
static __global__ void __cluster_dims__(CLUSTER) work(int *done, int *stolen) {
    __shared__ uint4 answer;
    __shared__ Barrier answered;
    uint3 at = blockIdx;
    unsigned rank = blockIdx.x % CLUSTER;
    answered.init(1);
    for (int phase = 0;; phase ^= 1) {
        atomicAdd(&done[(at.z * Y + at.y) * X + at.x], 1);
        answered.arrive_and_expect(sizeof answer);
        asm volatile("fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;" ::
                         : "memory");
        if (CLUSTER == 1 && IS_GENERIC)
            TRY_CANCEL("", "", "l"(&answer), "l"(&answered));
        else if (CLUSTER == 1)
            TRY_CANCEL(".shared::cta", "", "r"(shared_address(&answer)),
                       "r"(shared_address(&answered)));
        else if (!rank && IS_GENERIC)
            TRY_CANCEL("", ".multicast::cluster::all", "l"(&answer), "l"(&answered));
        else if (!rank)
            TRY_CANCEL(".shared::cta", ".multicast::cluster::all", "r"(shared_address(&answer)),
                       "r"(shared_address(&answered)));
        answered.wait(phase);
        QUERY("is_canceled.pred.b128 p, answer; selp.u32 %0, 1, 0, p");
        if (!at.x)
            break;
        if (IS_GENERIC) {
            QUERY("get_first_ctaid.v4.b32.b128 {%0, %1, %2, _}, answer");
        } else {
            QUERY("get_first_ctaid::x.b32.b128 %0, answer");
            QUERY("get_first_ctaid::y.b32.b128 %1, answer");
            QUERY("get_first_ctaid::z.b32.b128 %2, answer");
        }
        at.x += rank;
        *stolen = 1;
    }
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// The grid is more than a GPU holds at once.
static void check(const char *what, void (*kernel)(int *, int *)) {
    Buffer<int> done(BLOCKS), stolen(1);
    kernel<<<dim3(X, Y, Z), 1, 40 << 10>>>(done, stolen);
    expect(what, done, [](int) { return 1; });
    EXPECT(stolen.fetch()[0] == 1);
}

int main() {
    check("a block, by generic addresses", work<1, true>);
    check("a block", work<1, false>);
    check("a cluster, by generic addresses", work<2, true>);
    check("a cluster", work<2, false>);
    return finish();
}
