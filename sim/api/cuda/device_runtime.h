// CUDA's device runtime: the calls that a kernel makes to launch others.
#pragma once

#include "sim/driver/device.h"

// For Device.device_runtime.
uint64_t call_device_runtime(void *device, Job *job, const DeviceCall *call);
