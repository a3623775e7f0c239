// What the host tells the ray caster. This file is C++ too, through scene.hpp.
//
// Positions are in voxels of the volume with its apron, where voxel i is centred on i + 0.5.
// Lengths in the patient are in units of the finest spacing.

enum {
  apron = 3,         // voxels around a brick: its rays sample two and a half beyond it
  cell_side = 8,     // empty space is skipped in cubes of this size
  table_bins = 4096  // steps of a transfer function
};

enum { mode_composite, mode_mip, mode_iso };

typedef struct {
  float x, y, z;
} Vec;

typedef struct {
  Vec focus;
  Vec right, up, forward;  // one unit along each of the camera's axes
  float centre_x, centre_y;
  float pixel;     // a pixel's width at the focus
  float nearness;  // one over the eye's distance from the focus
  float eye;       // the eye's place along `forward`
  Vec clip_start, clip_end;
  float step;
} Viewpoint;

// What a ray has gathered, and the share of the light from behind that still gets through.
typedef struct ALIGNED(16) {
  float red, green, blue, clear;
} Light;

// Optical depth, and its products with the colour, added up over the bins before this one. Whole
// numbers, since the difference of two floats would lose a faint bin after a dense one.
typedef struct ALIGNED(16) {
  int red, green, blue, depth;
} Sums;

typedef struct {
  Vec colour;
  float depth;
} Tint;

typedef struct {
  float least, most;    // only what lies strictly between shows
  float origin, scale;  // from a value to its bin, or to its grey
  Tint below, above;    // beyond the table
  float depth_unit;     // the optical depth of one count over one unit
  float flat;           // a gradient this small is shaded by half
  int is_shaded;
  int is_labelled;  // a voxel is 0, or 1 + its colour's place in the table / table_bins
} Look;

// Of all that a segment can sample whose middle is in one cell.
typedef struct ALIGNED(8) {
  float least, most;
} CellRange;

typedef struct {
  Vec start, end;     // it takes the segments whose middles lie here
  Vec origin;         // of its voxels
  int columns, rows;  // of its cells
  int is_first;       // the rays have met no brick yet
} BrickPlace;

typedef struct {
  Vec background;
  float label_opacity;
} Backdrop;
