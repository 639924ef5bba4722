// llvm-objdump's text.
#include "tests/fuzz/parsers.h"

#include "isa/amdgpu/decode.h"
#include "isa/amdgpu/listing.h"
#include "isa/amdgpu/semantics/wave.h"

void read_amdgpu_text(FuzzInput input) {
    AmdListing listing = {0};
    put_bytes(&listing.text, input.data, input.size);
    put_bytes(&listing.text, "", 1);
    amd_listing_parse(&listing, &(CodeObject){0});
    ARRAY_FOR_EACH(const ListedInstruction, listed, &listing.instructions) {
        const char *problem = NULL;
        Instruction instruction =
            amdgpu_instruction(listed->text, listed->address, listed->size, &problem);
        AmdOperation operation = {0};
        amd_bind(&operation, &instruction, listed->words, 128);
        instruction_free(&instruction);
    }
    amd_listing_free(&listing);
}
