// The calls of the driver API that the program uses, which it finds when it starts.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int (*init)(unsigned flags);
    int (*retain_context)(void **context, int device);
    int (*set_context)(void *context);
    int (*load)(void **module, const void *image);
    int (*unload)(void *module);
    int (*find_function)(void **function, void *module, const char *name);
    int (*find_variable)(uint64_t *address, size_t *bytes, void *module, const char *name);
    int (*set_attribute)(void *function, int attribute, int value);
    int (*allocate)(uint64_t *address, size_t bytes);
    int (*copy_in)(uint64_t to, const void *from, size_t bytes);
    int (*copy_out)(void *to, uint64_t from, size_t bytes);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                  void *stream, void **arguments, void **extra);
    int (*encode_tiled)(void *map, unsigned type, unsigned rank, uint64_t address,
                        const uint64_t *sizes, const uint64_t *pitches, const uint32_t *box,
                        const uint32_t *steps, unsigned interleave, unsigned swizzle,
                        unsigned promotion, unsigned fill);
    int (*encode_im2col)(void *map, unsigned type, unsigned rank, uint64_t address,
                         const uint64_t *sizes, const uint64_t *pitches, const int *lower,
                         const int *upper, uint32_t channels, uint32_t pixels,
                         const uint32_t *steps, unsigned interleave, unsigned swizzle,
                         unsigned promotion, unsigned fill);
    int (*encode_wide)(void *map, unsigned type, unsigned rank, uint64_t address,
                       const uint64_t *sizes, const uint64_t *pitches, int lower, int upper,
                       uint32_t channels, uint32_t pixels, const uint32_t *steps,
                       unsigned interleave, unsigned mode, unsigned swizzle, unsigned promotion,
                       unsigned fill);
} Driver;

// Ends the program unless the status is 0.
void require(int status, const char *what);
void open_driver(Driver *driver);
