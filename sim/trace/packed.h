// Finding the capture among the files of an archive.
#pragma once

#include "sim/base/unpack.h"

// The one capture or trace inside `path`; newly allocated. NULL, with no error, if `path` is no
// archive. Release `unpacked` in every case.
char *unpack_capture(Unpacked *unpacked, const char *path, Error *error);

// Makes a message name the archive, and not the folder that it was unpacked into.
void hide_private_folder(const Unpacked *unpacked, Error *error);
