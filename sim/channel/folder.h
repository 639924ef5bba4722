// The names by which the processes of a run find the channel.
#pragma once

// This variable holds the absolute path of the folder.
#define CHANNEL_VARIABLE "LANESIM_CHANNEL"

#define SETTINGS_FILE "settings"
#define RING_FILE "results"

// The audit library runs before a process can use the ring, so it appends lines to this file. The
// first character of a line gives its kind.
#define LOADER_LOG_FILE "loader"
enum { LOADER_FAILURE = 'F', LOADER_NOTICE = 'N' };
