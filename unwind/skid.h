/* A precise event (PEBS, IBS) reports one address, and unwinds from where the task has got to. */
#pragma once

/* The sampled function, or its caller, is looked for among so many frames of such a chain. */
#define SKID_FRAMES 3
