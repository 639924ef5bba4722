#include "sim/trace/host_binary.h"

#include "sim/trace/static_runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

static void read_libraries(Elf *elf, Elf_Data *data, const GElf_Shdr *header, HostBinary *binary) {
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        const char *name =
            entry.d_tag == DT_NEEDED ? elf_strptr(elf, header->sh_link, entry.d_un.d_val) : NULL;
        if (name)
            notes_add(&binary->libraries, "%s", name);
    }
}

static void read_symbols(Elf *elf, Elf_Data *data, const GElf_Shdr *header, HostBinary *binary) {
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        if (name && symbol.st_shndx == SHN_UNDEF &&
            (starts_with(name + strspn(name, "_"), "cu") ||
             starts_with(name + strspn(name, "_"), "hip")))
            name_table_add(&binary->imports, name);
    }
}

// Fatbins are numbered through the whole file.
static void add_images(HostBinary *binary, const void *code, size_t size, Place place,
                       Error *error) {
    CodeImages *images = &binary->images;
    size_t first = images->count;
    if (size)
        fatbin_list(code, size, images, place, error);
    for (size_t i = first; first && i < images->count; i++)
        images->items[i].fatbin += images->items[first - 1].fatbin + 1;
}

static void read_sections(Elf *elf, HostBinary *binary, Place place, Error *error) {
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        Elf_Data *data = elf_getdata(section, NULL);
        if (!name || !data || !data->d_buf)
            continue;
        if (strcmp(name, ".nv_fatbin") == 0)
            add_images(binary, data->d_buf, data->d_size, place, error);
        else if (strcmp(name, ".hip_fatbin") == 0)
            put_bytes(&binary->hip_bundles, data->d_buf, data->d_size);
        else if (header.sh_type == SHT_DYNAMIC)
            read_libraries(elf, data, &header, binary);
        else if (header.sh_type == SHT_DYNSYM)
            read_symbols(elf, data, &header, binary);
    }
}

bool host_binary_read(const char *path, HostBinary *binary, Error *error) {
    *binary = (HostBinary){0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FAIL(error, in_file(path), "cannot open: %s", strerror(errno));
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    size_t size = 0;
    const char *contents = elf ? elf_rawfile(elf, &size) : NULL;
    bool is_elf = elf && gelf_getehdr(elf, &header);
    if (is_elf && header.e_machine == EM_AMDGPU)
        put_bytes(&binary->hip_bundles, contents, size);
    else if (is_elf && header.e_machine != EM_CUDA)
        read_sections(elf, binary, in_file(path), error);
    else if (contents && size > 4 && (is_elf || memcmp(contents, "\x50\xed\x55\xba", 4) == 0))
        add_images(binary, contents, size, in_file(path), error);
    binary->has_static_runtime = is_elf && contents && has_static_runtime(contents, size);
    binary->file = elf;
    elf_cntl(elf, ELF_C_FDDONE);
    close(file);
    return !failed(error);
}

void host_binary_free(HostBinary *binary) {
    elf_end(binary->file);
    bytes_free(&binary->hip_bundles);
    free(binary->images.items);
    notes_free(&binary->libraries);
    name_table_free(&binary->imports);
}
