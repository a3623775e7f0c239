#pragma once

// Marks what the shared libraries export; everything else is hidden.
#define VOXLANE_API __attribute__((visibility("default")))
