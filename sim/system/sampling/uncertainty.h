// The ways in which a forecast may be wrong, each as a share.
#pragma once

#include "sim/system/sampling/forecast.h"

double uncertainty_of_caches(const Forecast *forecast);
double uncertainty_of_backlog(const Forecast *forecast);
double difference_in_sectors(const Forecast *forecast);
double uncertainty_of_reuse(const Forecast *forecast);
double uncertainty_of_cold_code(const Forecast *forecast);
double drift(const Forecast *forecast, bool by_waves);
double uncertainty_of_later_waves(const Forecast *forecast);
