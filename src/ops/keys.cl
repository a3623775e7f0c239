// Integers in the order of the values that they stand for; see keys.hpp.
//
// Given: Value, REAL_BITS (0 for an integer type), SIGN_CHANGE, REVERSAL.

#if REAL_BITS == 64
typedef i64 Key;
#define HIGHEST_KEY ((Key)0x7fffffffffffffff)
#define bits_of bits_of_double
#define from_bits double_from_bits
#else
typedef i32 Key;
#define HIGHEST_KEY 0x7fffffff
#define bits_of bits_of_float
#define from_bits float_from_bits
#endif
#define LOWEST_KEY (~HIGHEST_KEY)

#if REAL_BITS

FUNCTION Key ordered(Key bits) {
  return bits ^ (bits >> (REAL_BITS - 1) & HIGHEST_KEY);
}

FUNCTION Key key_of(Value value) {
  return value == value ? ordered(bits_of(value)) ^ REVERSAL : LOWEST_KEY;
}

#define value_of(key) from_bits(ordered((key) ^ REVERSAL))

#else

#define key_of(value) ((Key)((Value)(value) ^ SIGN_CHANGE) ^ REVERSAL)
#define value_of(key) ((Value)((key) ^ REVERSAL ^ SIGN_CHANGE))

#endif

// For staging.cl.
#define Staged Key
#define to_staged key_of
