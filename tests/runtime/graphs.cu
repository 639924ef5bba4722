// The graph API beyond plain capture: conditions, allocations, edges, updates and user objects.
#include "../programs/check.cuh"

#include <atomic>

#define FAILS(call, error) EXPECT((call) == (error) && cudaGetLastError() == (error))

__global__ void add(int *data, int term) {
    *data += term;
}

__global__ void set_from(cudaGraphConditionalHandle condition, const int *value) {
    cudaGraphSetConditional(condition, *value);
}

static cudaStream_t stream;

template <class F> static cudaGraph_t capture_into(cudaGraph_t graph, F work) {
    CUDA(cudaStreamBeginCaptureToGraph(stream, graph, 0, 0, 0, cudaStreamCaptureModeGlobal));
    work();
    CUDA(cudaStreamEndCapture(stream, &graph));
    return graph;
}

template <class F> static cudaGraph_t captured(F work) {
    cudaGraph_t graph;
    CUDA(cudaGraphCreate(&graph, 0));
    return capture_into(graph, work);
}

static cudaGraphExec_t instantiated(cudaGraph_t graph, unsigned flags = 0) {
    cudaGraphExec_t executable;
    CUDA(cudaGraphInstantiate(&executable, graph, flags));
    return executable;
}

// Body i adds 10^i. A loop's body also counts the value down. The executable is destroyed before
// its launch has run.
static int outcome_of(cudaGraphConditionalNodeType type, unsigned bodies, int value) {
    Buffer<int> input(1, [=](int) { return value; }), sum(1);
    cudaGraph_t graph;
    cudaGraphNode_t setter, node;
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    auto &conditional = parameters.conditional;
    size_t one = 1;
    CUDA(cudaGraphCreate(&graph, 0));
    CUDA(cudaGraphConditionalHandleCreate(&conditional.handle, graph, 0,
                                          cudaGraphCondAssignDefault));
    capture_into(graph, [&] { set_from<<<1, 1, 0, stream>>>(conditional.handle, input); });
    CUDA(cudaGraphGetNodes(graph, &setter, &one));
    conditional.type = type;
    conditional.size = bodies;
    CUDA(cudaGraphAddNode(&node, graph, &setter, nullptr, 1, &parameters));
    for (int i = 0, term = 1; i < (int)bodies; i++, term *= 10)
        capture_into(conditional.phGraph_out[i], [&] {
            add<<<1, 1, 0, stream>>>(sum, term);
            add<<<1, 1, 0, stream>>>(input, -1);
            set_from<<<1, 1, 0, stream>>>(conditional.handle, input);
        });
    cudaGraphExec_t executable = instantiated(graph);
    CUDA(cudaGraphLaunch(executable, stream));
    CUDA(cudaGraphDestroy(graph));
    CUDA(cudaGraphExecDestroy(executable));
    return sum.fetch()[0];
}

static void check_conditions() {
    EXPECT(outcome_of(cudaGraphCondTypeIf, 1, 0) == 0);
    EXPECT(outcome_of(cudaGraphCondTypeIf, 2, 5) == 1);
    EXPECT(outcome_of(cudaGraphCondTypeIf, 2, 0) == 10);
    EXPECT(outcome_of(cudaGraphCondTypeWhile, 1, 7) == 7);
    EXPECT(outcome_of(cudaGraphCondTypeSwitch, 3, 2) == 100);
    EXPECT(outcome_of(cudaGraphCondTypeSwitch, 3, 3) == 0);
}

static void check_allocations() {
    int *memory, back = 0;
    size_t used = 0;
    cudaGraph_t graph = captured([&] {
        CUDA(cudaMallocAsync(&memory, 1000, stream));
        CUDA(cudaMemsetAsync(memory, 1, 4, stream));
    });
    cudaGraphExec_t executable = instantiated(graph);
    FAILS(cudaFree(memory), cudaErrorInvalidValue);
    CUDA(cudaGraphLaunch(executable, stream));
    FAILS(cudaGraphLaunch(executable, stream), cudaErrorInvalidValue);
    CUDA(cudaFreeAsync(memory, stream));
    CUDA(cudaGraphLaunch(executable, stream));
    CUDA(cudaGraphExecDestroy(executable));
    CUDA(cudaGraphDestroy(graph));
    CUDA(cudaMemcpy(&back, memory, 4, cudaMemcpyDeviceToHost));
    CUDA(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &used));
    EXPECT(back == 0x01010101 && used == 1000);
    CUDA(cudaFree(memory));
    CUDA(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &used));
    EXPECT(used == 0);
}

static cudaGraph_t two_additions(int *sum, int first, int second) {
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {1, 1, 0, stream, &early, 1};
    return captured([&] {
        add<<<1, 1, 0, stream>>>(sum, first);
        CUDA(cudaLaunchKernelEx(&config, add, sum + 1, second));
    });
}

static void check_queries_and_updates() {
    Buffer<int> sums(2);
    cudaGraph_t graph = two_additions(sums, 1, 10), clone;
    cudaGraphNode_t from, to, copy;
    cudaGraphEdgeData edge;
    cudaKernelNodeParams call;
    size_t count = 1;
    FAILS(cudaGraphGetEdges(graph, &from, &to, nullptr, &count), cudaErrorLossyQuery);
    CUDA(cudaGraphGetEdges(graph, &from, &to, &edge, &count));
    EXPECT(count == 1 && edge.type == cudaGraphDependencyTypeProgrammatic);
    CUDA(cudaGraphKernelNodeGetParams(to, &call));
    EXPECT(call.func == add && *(int *)call.kernelParams[1] == 10);

    cudaGraphExec_t executable = instantiated(graph);
    cudaGraphExecUpdateResultInfo result;
    CUDA(cudaGraphLaunch(executable, stream));
    CUDA(cudaGraphExecUpdate(executable, two_additions(sums, 2, 20), &result));
    CUDA(cudaGraphLaunch(executable, stream));
    CUDA(cudaGraphNodeSetEnabled(executable, from, 0));
    CUDA(cudaGraphLaunch(executable, stream));
    expect("an update changes only later launches", sums, [](int i) { return i ? 50 : 3; });

    CUDA(cudaGraphClone(&clone, graph));
    CUDA(cudaGraphNodeFindInClone(&copy, to, clone));
    CUDA(cudaGraphDestroyNode(copy));
    FAILS(cudaGraphExecUpdate(executable, clone, &result), cudaErrorGraphExecUpdateFailure);
    EXPECT(result.result == cudaGraphExecUpdateErrorTopologyChanged);
    CUDA(cudaGraphAddDependencies(graph, &to, &from, nullptr, 1));
    FAILS(cudaGraphInstantiate(&executable, graph, 0), cudaErrorInvalidValue);
}

static void check_user_objects() {
    static std::atomic<int> destroyed;
    Buffer<int> sum(1);
    cudaGraph_t graph = captured([&] { add<<<1, 1, 0, stream>>>(sum, 1); });
    cudaUserObject_t object;
    CUDA(cudaUserObjectCreate(
        &object, nullptr, [](void *) { destroyed++; }, 1, cudaUserObjectNoDestructorSync));
    CUDA(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    cudaGraphExec_t executable = instantiated(graph);
    CUDA(cudaGraphDestroy(graph));
    CUDA(cudaDeviceSynchronize());
    EXPECT(destroyed == 0);
    CUDA(cudaGraphExecDestroy(executable));
    CUDA(cudaDeviceSynchronize());
    EXPECT(destroyed == 1);
}

#if __CUDACC_VER_MAJOR__ >= 13
__global__ void __block_size__((1, 1, 1), (2, 1, 1)) add_in_pairs(int *data, int term) {
    atomicAdd(data, term);
}

static void check_reused_parameters() {
    Buffer<int> sum(1);
    cudaGraph_t graph = captured([&] { add_in_pairs<<<2, 1, 0, stream>>>(sum, 1); });
    cudaGraphNode_t node;
    size_t count = 1;
    cudaKernelNodeParams parameters;
    CUDA(cudaGraphGetNodes(graph, &node, &count));
    CUDA(cudaGraphKernelNodeGetParams(node, &parameters));
    for (int term : {10, 100, 1000}) {
        parameters.kernelParams[1] = &term;
        CUDA(cudaGraphKernelNodeSetParams(node, &parameters));
        CUDA(cudaGraphLaunch(instantiated(graph), stream));
    }
    CUDA(cudaStreamSynchronize(stream));
    EXPECT(sum.fetch().host[0] == 4 * 1110);
}
#endif

int main() {
    CUDA(cudaStreamCreate(&stream));
    check_conditions();
    check_allocations();
    check_queries_and_updates();
    check_user_objects();
#if __CUDACC_VER_MAJOR__ >= 13
    check_reused_parameters();
#endif
    return finish();
}
