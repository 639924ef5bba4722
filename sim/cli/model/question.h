// What the subcommands of `lanesim model` share. Reading an option after an error does nothing, so
// they read all of theirs and then look.
#pragma once

#include "sim/analytic/model/engine.h"
#include "sim/base/amount.h"
#include "sim/cli/commands.h"
#include "sim/report/answer.h"

#include <math.h>

typedef struct {
    const Arguments *arguments;
    const Config *config;
    Answer *answer;
    Error *error;
} Question;

// For `otherwise`.
#define REQUIRED NAN
#define LARGEST_EXTENT 0x1p30

bool ask(const char *model, void (*respond)(const Question *question), const Arguments *arguments,
         Error *error);

double read_amount(const Question *question, OptionId option, AmountKind kind, double least,
                   double most, double otherwise);
// From 1 to LARGEST_EXTENT.
double read_extent(const Question *question, OptionId option, double otherwise);
const DataType *read_type(const Question *question, const char *otherwise);

static inline bool is_given(const Question *question, OptionId option) {
    return question->arguments->values[option] != NULL;
}

// Fails if the first is given without the second.
void require_with(const Question *question, OptionId option, OptionId needed);

// The time, the roofline and the limiter; and then, last of all, the chart.
void answer_time(const Question *question, const Prediction *prediction);
void answer_chart(const Question *question, const Prediction *prediction);
