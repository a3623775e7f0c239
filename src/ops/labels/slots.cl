// Before and after tally.cl, so that only the rows in use cross the bus. An item has one slot.
//
// Given: WIDTH.

#ifndef __CUDACC_RTC__
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

#define own_slot() ((u64)group_position(grid).x * GROUP_SIZE + local_id())
// See Outcome.
#define outcome(field) slots[((u64)WIDTH << slot_bits) + (field)]

#ifdef KERNEL_clear_slots

KERNEL void clear_slots(TILES, GLOBAL u64* slots, const int slot_bits) {
  const u64 slot = own_slot();
  if (slot >> slot_bits != 0) return;
  for (u64 i = 0; i < WIDTH; ++i) slots[(i << slot_bits) + slot] = 0;
  if (slot < 3) outcome(slot) = 0;
}

#else

KERNEL void collect_rows(TILES, GLOBAL u64* slots, const int slot_bits, GLOBAL u64* rows) {
  const u64 slot = own_slot();
  if (slot >> slot_bits != 0 || slots[slot * WIDTH] == 0) return;
  const u64 row = atom_add(&outcome(2), (u64)1);
  for (int i = 0; i < WIDTH; ++i) rows[row * WIDTH + i] = slots[slot * WIDTH + i];
}

#endif
