/* voxlane's C library; docs/c.md is the manual. Any thread may make any call.

   This header is flat so that LabVIEW can import it. In C++, include it inside extern "C" { }.

   Every call returns a status, and leaves its reason in `error`, which may be null.
   An array's length and row stride count its elements. A stride of 0 means rows without padding.
   A `type` is that of the array before it. Results that are single numbers may be null, unless
   they are new handles. Text is UTF-8, and `settings` are key=value words, or "" for none. */

/* Statuses, in the range that LabVIEW leaves to its users. */
#define VOXLANE_OK 0
#define VOXLANE_REFUSED -8001 /* a value, step, setting, kernel or device that cannot be used */
#define VOXLANE_NULL_POINTER -8002
#define VOXLANE_SHORT_BUFFER -8003
#define VOXLANE_STALE_HANDLE -8004 /* closed, or never opened */
#define VOXLANE_WRONG_KIND -8005   /* as an image's handle for a stream's */
#define VOXLANE_OUT_OF_MEMORY -8006
#define VOXLANE_CANCELLED -8007
#define VOXLANE_TIMED_OUT -8008
#define VOXLANE_INTERNAL_ERROR -8009

/* Types. */
#define VOXLANE_UINT8 1
#define VOXLANE_INT8 2
#define VOXLANE_UINT16 3
#define VOXLANE_INT16 4
#define VOXLANE_UINT32 5
#define VOXLANE_INT32 6
#define VOXLANE_FLOAT32 7
#define VOXLANE_FLOAT64 8

#define VOXLANE_DEFAULT_CONTEXT 0
#define VOXLANE_NO_HANDLE -1 /* what a call that fails gives for a new handle */
#define VOXLANE_FOREVER -1   /* as a timeout */

/* Lengths of arrays. */
#define VOXLANE_GEOMETRY_LENGTH 15
#define VOXLANE_MATRIX_LENGTH 12
#define VOXLANE_PALETTE_LENGTH 256
#define VOXLANE_SIMULATOR_PATCHES 4

/* ---- About the library ---- */

int voxlane_version(int* major, int* minor, int* patch, char* error, int error_size);

/* A line for each device, best first: its name, "available" or "unavailable", and the model or the
   reason, with tabs between them. */
int voxlane_devices(char* text, int text_size, char* error, int error_size);

/* The keys of the operation `name`; or for "", a line for each operation: name, tab, summary. */
int voxlane_operations(const char* name, char* text, int text_size, char* error, int error_size);

/* ---- Array in, steps, array out ---- */

/* The voxels are 1 mm wide, and the result is cast to `output_type`. Its size is given even if
   `output` is too short. The two arrays may be the same. */
int voxlane_process(int context, const void* input, int input_length, int input_type,
                    int input_stride, int width, int height, int depth, const char* steps,
                    void* output, int output_length, int output_type, int output_stride,
                    int* output_width, int* output_height, int* output_depth,
                    int* output_components, char* error, int error_size);

/* ---- Contexts ---- */

/* Settings: device, memory, threads. */
int voxlane_context_open(const char* settings, int* context, char* error, int error_size);

/* The device's name, and the bytes moved so far, apart from those of speckle streams. */
int voxlane_context_info(int context, char* device, int device_size, double* uploaded_bytes,
                         double* downloaded_bytes, char* error, int error_size);

/* Host memory that the device reaches directly, for use as any array until `memory` is closed.
   `address` points at the caller's pointer, which is set. */
int voxlane_pinned_open(int context, double bytes, int* memory, void* address, char* error,
                        int error_size);

/* ---- Images, which stay on the device and never change ---- */

/* `geometry` has 0, 3, 6 or 15 values: spacing, origin, and direction by rows, in LPS mm. */
int voxlane_image_create(int context, const void* voxels, int voxels_length, int type, int stride,
                         int width, int height, int depth, int components, const double* geometry,
                         int geometry_length, int* image, char* error, int error_size);

int voxlane_image_info(int image, int* type, int* width, int* height, int* depth, int* components,
                       char* error, int error_size);

int voxlane_image_geometry(int image, double* geometry, int geometry_length, char* error,
                           int error_size);

/* The voxels are cast to `type`. */
int voxlane_image_read(int image, void* voxels, int voxels_length, int type, int stride,
                       char* error, int error_size);

/* Where a step takes a second image or a transform, give its handle: "subtract with=7". */
int voxlane_run(int image, const char* steps, int* result, char* error, int error_size);

/* The caller's own kernel, on a GPU; see docs/custom.md. Settings: with, radius. */
int voxlane_run_kernel(int image, const char* source, const char* settings,
                       const double* parameters, int parameters_length, int* result, char* error,
                       int error_size);

/* ---- Registration and transforms ---- */

/* `warnings` gets a line for each reason to doubt the fit, cut to its size, and is empty for a
   sound one. The transform takes fixed points to moving ones. */
int voxlane_register(int fixed, int moving, const char* settings, int* transform, double* metric,
                     char* warnings, int warnings_size, char* error, int error_size);

/* A matrix has three rows of four, which take (x, y, z, 1) in LPS mm to (x, y, z). */
int voxlane_transform_create(const double* matrix, int matrix_length, int* transform, char* error,
                             int error_size);

/* Refused unless the transform is linear. */
int voxlane_transform_matrix(int transform, double* matrix, int matrix_length, char* error,
                             int error_size);

/* An image of any transform's displacements, in LPS mm, on the grid of the image `like`. */
int voxlane_transform_field(int transform, int like, int* field, char* error, int error_size);

/* ---- Pictures of a volume ---- */

/* Makes the image ready for many pictures. Settings: labels. */
int voxlane_renderer_open(int image, const char* settings, int* renderer, char* error,
                          int error_size);

/* What stands in for the settings `window` and `level`. */
int voxlane_renderer_defaults(int renderer, double* window_lower, double* window_upper,
                              double* level, char* error, int error_size);

/* `picture` gets pixels of 0x00RRGGBB, top row first. In place of a preset, `opacity` may have a
   value and an opacity for each point of a transfer function, and `colours` a value, red, green
   and blue; otherwise their lengths are 0. */
int voxlane_render(int renderer, const char* settings, const double* opacity, int opacity_length,
                   const double* colours, int colours_length, unsigned int* picture,
                   int picture_length, int stride, int width, int height, char* error,
                   int error_size);

/* ---- Laser speckle ---- */

int voxlane_speckle_open(int context, int type, int width, int height, const char* settings,
                         int* stream, char* error, int error_size);

/* It waits only under when_behind=wait. If it times out, the frame was not taken. */
int voxlane_speckle_push(int stream, const void* frame, int frame_length, int type, int stride,
                         int timeout_ms, char* error, int error_size);

/* The oldest map that waits, and the number of its last frame. An array of length 0 is not
   computed. Colours are 0x00RRGGBB. A region's flow is that of its mean squared contrast. */
int voxlane_speckle_pull(int stream, float* contrast, int contrast_length, int contrast_stride,
                         float* flow, int flow_length, int flow_stride, unsigned int* colours,
                         int colours_length, int colours_stride, double* region_flow,
                         int region_flow_length, int timeout_ms, double* frame_number, char* error,
                         int error_size);

/* Four values for each region: x, y, width, height. */
int voxlane_speckle_set_regions(int stream, const int* regions, int regions_length, char* error,
                                int error_size);

/* The flows at the two ends of the palette. */
int voxlane_speckle_set_colour_range(int stream, double lower, double upper, char* error,
                                     int error_size);

int voxlane_speckle_palette(unsigned int* colours, int colours_length, char* error, int error_size);

/* Frames pushed, and maps pulled, dropped and waiting. */
int voxlane_speckle_counts(int stream, double* pushed, double* pulled, double* dropped,
                           double* waiting, char* error, int error_size);

/* ---- A simulated speckle camera ---- */

/* Settings: seed. */
int voxlane_simulator_open(int type, int width, int height, const char* settings, int* simulator,
                           char* error, int error_size);

/* A frame is the same whenever it is asked for. */
int voxlane_simulator_grab(int simulator, double frame_number, void* frame, int frame_length,
                           int type, int stride, char* error, int error_size);

/* The truth for tissue, a vein, an artery and a vessel that pulses: a region of each, its flow as a
   multiple of the tissue's, and its contrast. An array of length 0 is left out. */
int voxlane_simulator_patches(int simulator, double frame_number, int* regions, int regions_length,
                              double* flow, int flow_length, double* contrast, int contrast_length,
                              char* error, int error_size);

/* ---- Stopping ---- */

/* Calls under way on the handle, or for a context on anything made in it, end soon with
   VOXLANE_CANCELLED. Later calls work. */
int voxlane_cancel(int handle, char* error, int error_size);
int voxlane_cancel_all(char* error, int error_size);

/* Calls under way on the handle are cancelled. What was made from it stays open. */
int voxlane_close(int handle, char* error, int error_size);
int voxlane_close_all(char* error, int error_size);

/* voxlane_cancel_all, in the form of LabVIEW's Abort callback. It ignores its argument. */
int voxlane_abort(void* instance_data);
