// All of oneTBB, and what it removed.
#pragma once

#include "pipeline.h"
#include "task_scheduler_init.h"
// This comes last, because the two headers above must be the first to include oneTBB's pipeline.
#include <oneapi/tbb.h>
