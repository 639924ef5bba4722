// GPUs, keys and metrics as text for people.
#pragma once

#include "sim/config/config.h"

#include <stdio.h>

void print_gpu_table_heading(FILE *out);
void print_gpu_row(FILE *out, const Config *config);

// The derived peaks, and every value with its origin.
void print_gpu(FILE *out, const Config *config);

// The reference pages, in Markdown.
void print_key_reference(FILE *out);
void print_metric_reference(FILE *out);
