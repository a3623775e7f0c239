/* Measures the flow in the simulated camera's vessels, and prints it beside the truth. */

#include <stdio.h>
#include <stdlib.h>
#include <voxlane/voxlane.h>

enum { width = 696, height = 520, pixels = width * height, frames = 50 };
enum { patches = VOXLANE_SIMULATOR_PATCHES };

static char error[1024];

static void check(int status) {
  if (status == VOXLANE_OK) return;
  fprintf(stderr, "voxlane: %s (%d)\n", error, status);
  exit(EXIT_FAILURE);
}

int main(void) {
  static const char* const names[patches] = {"tissue", "vein", "artery", "pulsing"};
  static unsigned short frame[pixels];
  static float flow[pixels];
  int camera, stream, regions[4 * patches];
  double measured[patches], truth[patches], measured_sum[patches] = {0}, truth_sum[patches] = {0};

  check(voxlane_simulator_open(VOXLANE_UINT16, width, height, "", &camera, error, sizeof error));
  check(voxlane_speckle_open(VOXLANE_DEFAULT_CONTEXT, VOXLANE_UINT16, width, height,
                             "window=7 exposure=0.005", &stream, error, sizeof error));
  check(voxlane_simulator_patches(camera, 0, regions, 4 * patches, NULL, 0, NULL, 0, error,
                                  sizeof error));
  check(voxlane_speckle_set_regions(stream, regions, 4 * patches, error, sizeof error));

  for (int number = 0; number < frames; ++number) {
    /* A real camera's frame goes here. */
    check(voxlane_simulator_grab(camera, number, frame, pixels, VOXLANE_UINT16, 0, error,
                                 sizeof error));
    check(
        voxlane_speckle_push(stream, frame, pixels, VOXLANE_UINT16, 0, 1000, error, sizeof error));
    check(voxlane_speckle_pull(stream, NULL, 0, 0, flow, pixels, 0, NULL, 0, 0, measured, patches,
                               1000, NULL, error, sizeof error));

    check(voxlane_simulator_patches(camera, number, NULL, 0, truth, patches, NULL, 0, error,
                                    sizeof error));
    for (int i = 0; i < patches; ++i) {
      measured_sum[i] += measured[i];
      truth_sum[i] += truth[i];
    }
  }

  printf("flow     measured    true\n");
  for (int i = 0; i < patches; ++i) {
    printf("%-8s %8.2f %7.2f\n", names[i], measured_sum[i] / measured_sum[0],
           truth_sum[i] / frames);
  }
  check(voxlane_close_all(error, sizeof error));
  return EXIT_SUCCESS;
}
