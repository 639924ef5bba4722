// image_forms [EVERY]: the forms of tex, tld4, suld, sust and sured, or one in EVERY of them. The
// program writes a kernel of PTX for each. A handle is a parameter, or differs from lane to lane.
#include "check.cuh"

#include <algorithm>
#include <cuda.h>
#include <cuda_fp16.h>
#include <functional>
#include <map>
#include <string>
#include <vector>

using std::string;

enum { SIDE = 4, SLICES = 12, THREADS = 40, TEXELS = SIDE * SIDE * SLICES };

struct Geometry {
    string name;
    int axes;
    bool layered, cube;
    const char *place,
        *vector; // its coordinates, and a gradient or an offset with # for the letter

    int height() const {
        return axes > 1 ? SIDE : 1;
    }
    int slices() const {
        return layered || (axes == 3 && !cube) ? SLICES : cube ? 6 : 1;
    }
};

static const Geometry geometries[] = {
    {"1d", 1, false, false, "{c0}", "{#0}"},
    {"2d", 2, false, false, "{c0, c1}", "{#0, #1}"},
    {"3d", 3, false, false, "{c0, c1, c2, c2}", "{#0, #1, #2, #2}"},
    {"a1d", 1, true, false, "{layer, c0}", "{#0}"},
    {"a2d", 2, true, false, "{layer, c0, c1, c1}", "{#0, #1}"},
    {"cube", 3, false, true, "{c0, c1, c2, c2}", "{#0, #1, #2, #2}"},
    {"acube", 3, true, true, "{layer, c0, c1, c2}", "{#0, #1, #2, #2}"}};

// A thread's registers: the handle, the layer, c0 to c2, o0 to o2, and d0 to d3.
struct Thread {
    u64 handle;
    uint32_t layer, coordinates[3], offsets[3], padding, data[4];
};

struct Form {
    string text;
    bool handle_varies;
    std::function<void(const Form &)> check;
    CUfunction function;
};

static std::vector<Form> forms;

#define DRIVER(name, ...)                                                                          \
    do {                                                                                           \
        void *call = nullptr;                                                                      \
        CUDA(cudaGetDriverEntryPointByVersion(#name, &call, 12000, cudaEnableDefault));            \
        CUDA(cudaError_t(((decltype(&name))call)(__VA_ARGS__)));                                   \
    } while (0)

static int draw(int count) {
    static u64 draws;
    return scramble(draws++) % count;
}

static string vector_of(const Geometry &geometry, char letter) {
    string text = geometry.vector;
    std::replace(text.begin(), text.end(), '#', letter);
    return ", " + text;
}

static string kernel_of(const Form &form, int number) {
    return ".entry form" + std::to_string(number) + R"((.param .u64 threads, .param .u64 first) {
        .reg .b64 own, handle, l<2>; .reg .b32 t, layer, c<3>, o<3>, d<4>; .reg .b16 h<4>; .reg .pred p;
        ld.param.u64 own, [threads]; mov.u32 t, %tid.x; mad.wide.u32 own, t, 56, own;
        ld.global.v2.b32 {layer, c0}, [own+8]; ld.global.v2.b32 {c1, c2}, [own+16];
        ld.global.v2.b32 {o0, o1}, [own+24]; ld.global.b32 o2, [own+32];
        ld.global.v2.b32 {d0, d1}, [own+40]; ld.global.v2.b32 {d2, d3}, [own+48];)" +
           (form.handle_varies ? "ld.global.u64 handle, [own];" : "ld.param.u64 handle, [first];") +
           form.text +
           "; st.global.v2.b32 [own+40], {d0, d1}; st.global.v2.b32 [own+48], {d2, d3};}\n";
}

static void add(string text, std::function<void(const Form &)> check) {
    forms.push_back({text, false, check});
    forms.push_back({text, true, check});
}

static void report(const Form &form, bool agrees, const char *what) {
    failures += !agrees;
    if (!agrees)
        printf("%s, with %s: %s is wrong\n", form.text.c_str(),
               form.handle_varies ? "several handles" : "one handle", what);
}

static void run(const Form &form, const Thread *given, const uint32_t (*wanted)[4]) {
    Buffer<Thread> threads(THREADS, [&](int i) { return given[i]; });
    void *arguments[] = {&threads.device, &threads.host->handle};
    DRIVER(cuLaunchKernel, form.function, 1, 1, 1, THREADS, 1, 1, 0, nullptr, arguments, nullptr);
    threads.fetch();
    bool agrees = true;
    for (int i = 0; i < THREADS; i++)
        agrees &= !memcmp(threads[i].data, wanted[i], sizeof *wanted);
    report(form, agrees, "a register");
}

static cudaArray_t array_of(const Geometry &geometry, cudaChannelFormatDesc format,
                            unsigned flags) {
    cudaArray_t array;
    CUDA(cudaMalloc3DArray(
        &array, &format,
        {SIDE, geometry.axes > 1 ? SIDE : 0u, geometry.slices() > 1 ? geometry.slices() : 0u},
        flags | geometry.layered * cudaArrayLayered | geometry.cube * cudaArrayCubemap));
    return array;
}

static void copy(const Geometry &geometry, cudaArray_t array, void *texels, int bytes,
                 cudaMemcpyKind kind) {
    cudaMemcpy3DParms copy = {};
    (kind == cudaMemcpyHostToDevice ? copy.srcPtr : copy.dstPtr) =
        make_cudaPitchedPtr(texels, SIDE * bytes, SIDE, geometry.height());
    (kind == cudaMemcpyHostToDevice ? copy.dstArray : copy.srcArray) = array;
    copy.extent = make_cudaExtent(SIDE, geometry.height(), geometry.slices());
    copy.kind = kind;
    CUDA(cudaMemcpy3D(&copy));
}

// There are two textures of each kind. Every channel's value is a whole number that FP16 can hold.
static int channel_of(int texture, int texel, int channel) {
    return (texture * TEXELS + texel) * 4 + channel;
}

static u64 texture_of(const Geometry &geometry, cudaChannelFormatKind kind, int which) {
    static std::map<string, cudaTextureObject_t> made;
    cudaTextureObject_t &texture = made[geometry.name + char(kind) + char(which)];
    if (texture)
        return texture;
    uint32_t channels[4 * TEXELS];
    for (int i = 0; i < 4 * TEXELS; i++) {
        int value = channel_of(which, i / 4, i % 4);
        channels[i] = kind == cudaChannelFormatKindFloat ? bits_of(float(value)) : value;
    }
    cudaResourceDesc resource = {};
    resource.res.array.array = array_of(geometry, {32, 32, 32, 32, kind},
                                        geometry.name == "2d" ? cudaArrayTextureGather : 0);
    copy(geometry, resource.res.array.array, channels, 16, cudaMemcpyHostToDevice);
    cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp}};
    sampling.normalizedCoords = geometry.cube;
    CUDA(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

// Aims at the middle of a texel, or for a gather at its far corner, and returns the texel's number.
static int aim(const Geometry &geometry, Thread &thread, bool indexes, bool has_offsets,
               bool gathers) {
    int at[] = {draw(SIDE - gathers), geometry.axes > 1 ? draw(SIDE - gathers) : 0,
                draw(geometry.slices())};
    float place[3];
    for (int axis = 0; axis < 3; axis++) {
        int offset = thread.offsets[axis] = has_offsets ? draw(16) - 8 : 0;
        place[axis] = at[axis] - offset + (gathers ? 1 : 0.5f);
        thread.coordinates[axis] = indexes ? at[axis] - offset : bits_of(place[axis]);
    }
    thread.layer = geometry.cube ? at[2] / 6 : at[2];
    if (geometry.cube) {
        float s = 2 * place[0] / SIDE - 1, t = 2 * place[1] / SIDE - 1;
        const float directions[6][3] = {{1, -t, -s}, {-1, -t, s}, {s, 1, t},
                                        {s, -1, -t}, {s, -t, 1},  {-s, -t, -1}};
        for (int axis = 0; axis < 3; axis++)
            thread.coordinates[axis] = bits_of(4 * directions[at[2] % 6][axis]);
    }
    return (at[2] * geometry.height() + at[1]) * SIDE + at[0];
}

// `gathered` is a channel, or -1.
static void check_fetch(const Form &form, const Geometry &geometry, string type, bool indexes,
                        bool has_offsets, int gathered) {
    static const int corners[] = {SIDE, SIDE + 1, 1, 0};
    cudaChannelFormatKind kind = type == "u32"   ? cudaChannelFormatKindUnsigned
                                 : type == "s32" ? cudaChannelFormatKindSigned
                                                 : cudaChannelFormatKindFloat;
    Thread threads[THREADS] = {};
    uint32_t wanted[THREADS][4] = {};
    for (int i = 0; i < THREADS; i++) {
        int which = form.handle_varies ? draw(2) : 0;
        threads[i].handle = texture_of(geometry, kind, which);
        int texel = aim(geometry, threads[i], indexes, has_offsets, gathered >= 0);
        for (int j = 0; j < 4; j++) {
            int value = gathered < 0 ? channel_of(which, texel, j)
                                     : channel_of(which, texel + corners[j], gathered);
            if (type[1] == '1')
                wanted[i][j / 2] |= __half_as_ushort(__half(float(value))) << j % 2 * 16;
            else
                wanted[i][j] = type == "f32" ? bits_of(float(value)) : value;
        }
    }
    run(form, threads, wanted);
}

// Half of the forms also ask whether the texels are resident, and spoil their result if not.
static void add_fetch(string opcode, const Geometry &geometry, string type, bool indexes,
                      string more, int gathered) {
    for (int has_offsets = 0; has_offsets <= !geometry.cube; has_offsets++) {
        bool asks = draw(2);
        string results = type == "f16"     ? "{h0, h1, h2, h3}"
                         : type == "f16x2" ? "{d0, d1}"
                                           : "{d0, d1, d2, d3}";
        add(opcode + "." + geometry.name + (type == "f16x2" ? ".v2." : ".v4.") + type +
                (indexes ? ".s32 " : ".f32 ") + results + (asks ? "|p" : "") + ", [handle, " +
                geometry.place + "]" + more + (has_offsets ? vector_of(geometry, 'o') : "") +
                (type == "f16" ? "; mov.b32 d0, {h0, h1}; mov.b32 d1, {h2, h3}" : "") +
                (asks ? "; selp.b32 d0, d0, -1, p" : ""),
            [=, &geometry](const Form &form) {
                check_fetch(form, geometry, type, indexes, has_offsets, gathered);
            });
    }
}

static void add_fetches(const Geometry &geometry) {
    for (string type : {"f32", "u32", "s32", "f16", "f16x2"}) {
        for (int indexes = 0; indexes <= !geometry.cube; indexes++) {
            add_fetch("tex", geometry, type, indexes, "", -1);
            add_fetch("tex.base", geometry, type, indexes, "", -1);
            add_fetch("tex.level", geometry, type, indexes, ", d3", -1);
        }
        add_fetch("tex.grad", geometry, type, false,
                  vector_of(geometry, 'c') + vector_of(geometry, 'c'), -1);
        for (int channel = 0;
             (geometry.axes == 2 || geometry.cube) && type[1] == '3' && channel < 4; channel++)
            add_fetch(string("tld4.") + "rgba"[channel], geometry, type, false, "", channel);
    }
}

// What an instruction does with a texel and a thread's data.
typedef std::function<void(uint8_t *texel, uint32_t *data)> Access;

// Each lane has a texel of its own, if there are enough. The others are outside the surface, unless
// that would trap or several would be clamped to one; they then do nothing.
static void check_surface(const Form &form, const Geometry &geometry, int bytes, string edge,
                          Access access) {
    int count = SIDE * geometry.height() * geometry.slices();
    uint8_t texels[2][16 * TEXELS], found[16 * TEXELS];
    int bits = std::min(8 * bytes, 32);
    cudaResourceDesc resources[2] = {};
    cudaSurfaceObject_t surfaces[2];
    for (int which = 0; which < 2; which++) {
        std::generate_n(texels[which], count * bytes, [] { return draw(256); });
        cudaArray_t array = resources[which].res.array.array =
            array_of(geometry,
                     {bits, bytes > 4 ? 32 : 0, bytes / 16 * 32, bytes / 16 * 32,
                      cudaChannelFormatKindUnsigned},
                     cudaArraySurfaceLoadStore);
        copy(geometry, array, texels[which], bytes, cudaMemcpyHostToDevice);
        CUDA(cudaCreateSurfaceObject(&surfaces[which], &resources[which]));
    }
    Thread threads[THREADS] = {};
    uint32_t wanted[THREADS][4];
    for (int i = 0; i < THREADS; i++) {
        int which = form.handle_varies ? draw(2) : 0, texel = i * 7 % count;
        int x = texel % SIDE, beyond = edge == "trap"  ? 0
                                       : x == 0        ? -draw(2)
                                       : x == SIDE - 1 ? draw(2)
                                                       : 0;
        threads[i] = {surfaces[which],
                      uint32_t(texel / SIDE / geometry.height()),
                      {uint32_t((x + beyond) * bytes), uint32_t(texel / SIDE % SIDE),
                       uint32_t(texel / SIDE / SIDE)},
                      {i < count}};
        for (int j = 0; j < 4; j++)
            wanted[i][j] = threads[i].data[j] = scramble(draw(1 << 30));
        uint8_t outside[16] = {};
        if (i < count)
            access(beyond && edge == "zero" ? outside : &texels[which][texel * bytes], wanted[i]);
    }
    run(form, threads, wanted);
    for (int which = 0; which < 2; which++) {
        copy(geometry, resources[which].res.array.array, found, bytes, cudaMemcpyDeviceToHost);
        report(form, !memcmp(found, texels[which], count * bytes), "the surface");
        CUDA(cudaDestroySurfaceObject(surfaces[which]));
        CUDA(cudaFreeArray(resources[which].res.array.array));
    }
}

// Narrow elements pass through h0 to h3, and wide ones through l0 and l1.
static void add_access(string opcode, string operands, const Geometry &geometry, int bytes,
                       int width, Access access) {
    string in =
        width < 4
            ? "cvt.u16.u32 h0, d0; cvt.u16.u32 h1, d1; cvt.u16.u32 h2, d2; cvt.u16.u32 h3, d3; "
            : "mov.b64 l0, {d0, d1}; mov.b64 l1, {d2, d3}; ";
    string out = width == 8 ? "; mov.b64 {d0, d1}, l0; mov.b64 {d2, d3}, l1" : "";
    for (int i = 0; width < 4 && opcode[3] == 'd' && i < bytes / width; i++)
        out += "; cvt.u32.u" + std::to_string(8 * width) + " d" + std::to_string(i) + ", h" +
               std::to_string(i);
    for (string edge : {"trap", "clamp", "zero"})
        add("setp.eq.u32 p, o0, 0; @p bra done; " + in + opcode + "." + edge + " " + operands +
                out + "; done: mov.b32 t, 0",
            [=, &geometry](const Form &form) {
                check_surface(form, geometry, bytes, edge, access);
            });
}

static void add_moves(const Geometry &geometry, int count, int width) {
    string place = string("[handle, ") + geometry.place + "]", data;
    for (int i = 0; i < count; i++)
        data += (i ? ", " : "{") +
                string(width < 4    ? "h"
                       : width == 4 ? "d"
                                    : "l") +
                std::to_string(i);
    string type =
        (count > 1 ? ".v" + std::to_string(count) : "") + ".b" + std::to_string(8 * width);
    const char *const loads[] = {"", ".ca", ".cg", ".cs", ".cv"}, *const stores[] = {"", ".wb",
                                                                                     ".cg", ".cs",
                                                                                     ".wt"};
    int step = width == 8 ? 2 : 1;
    add_access("suld.b." + geometry.name + loads[draw(5)] + type, data + "}, " + place, geometry,
               count * width, width, [=](uint8_t *texel, uint32_t *data) {
                   for (int i = 0; i < count; i++) {
                       data[i * step] = 0;
                       memcpy(&data[i * step], texel + i * width, width);
                   }
               });
    add_access("sust.b." + geometry.name + stores[draw(5)] + type, place + ", " + data + "}",
               geometry, count * width, width, [=](uint8_t *texel, uint32_t *data) {
                   for (int i = 0; i < count; i++)
                       memcpy(texel + i * width, &data[i * step], width);
               });
}

template <class T>
static void add_reduction(const Geometry &geometry, string operation, string type) {
    add_access("sured.b." + operation + "." + geometry.name + "." + type,
               string("[handle, ") + geometry.place + (sizeof(T) == 8 ? "], l0" : "], d0"),
               geometry, sizeof(T), sizeof(T), [=](uint8_t *texel, uint32_t *data) {
                   T old, given;
                   memcpy(&old, texel, sizeof old);
                   memcpy(&given, data, sizeof given);
                   old = operation == "add"   ? T(u64(old) + given)
                         : operation == "min" ? std::min(old, given)
                         : operation == "max" ? std::max(old, given)
                         : operation == "and" ? old & given
                                              : old | given;
                   memcpy(texel, &old, sizeof old);
               });
}

static void add_surface_forms(const Geometry &geometry) {
    for (int width = 1; width <= 8; width *= 2) {
        for (int count = 1; count <= 4 && count * width <= 16; count *= 2)
            add_moves(geometry, count, width);
    }
    if (geometry.layered)
        return;
    for (string operation : {"add", "min", "max"}) {
        add_reduction<uint32_t>(geometry, operation, "u32");
        add_reduction<int32_t>(geometry, operation, "s32");
        add_reduction<u64>(geometry, operation, "u64");
        if (operation != "add")
            add_reduction<i64>(geometry, operation, "s64");
    }
    add_reduction<uint32_t>(geometry, "and", "b32");
    add_reduction<uint32_t>(geometry, "or", "b32");
}

int main(int argc, char **argv) {
    CUDA(cudaSetDevice(0)); // The driver API needs a current context.
    int every = argc > 1 ? atoi(argv[1]) : 1;
    cudaDeviceProp device;
    CUDA(cudaGetDeviceProperties(&device, 0));
    for (const Geometry &geometry : geometries) {
        add_fetches(geometry);
        if (!geometry.cube)
            add_surface_forms(geometry);
    }
    int arch = 10 * device.major + device.minor;
    forms.erase(std::remove_if(forms.begin(), forms.end(),
                               [&](const Form &) { return draw(every * arch) / arch; }),
                forms.end());
    enum { IN_MODULE = 400 };
    for (size_t first = 0; first < forms.size(); first += IN_MODULE) {
        size_t end = std::min(first + IN_MODULE, forms.size());
        string ptx = ".version 8.8\n.target sm_" + std::to_string(arch) + "\n.address_size 64\n";
        for (size_t i = first; i < end; i++)
            ptx += ".visible " + kernel_of(forms[i], i);
        CUmodule module;
        DRIVER(cuModuleLoadData, &module, ptx.c_str());
        for (size_t i = first; i < end; i++) {
            DRIVER(cuModuleGetFunction, &forms[i].function, module,
                   ("form" + std::to_string(i)).c_str());
            forms[i].check(forms[i]);
            checks++;
        }
    }
    return finish();
}
