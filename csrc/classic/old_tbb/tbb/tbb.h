// All of oneTBB, and what it removed.
#pragma once

#include "pipeline.h"
#include "task_scheduler_init.h"
// After those, which must be the first to see oneTBB's pipeline.
#include <oneapi/tbb.h>
