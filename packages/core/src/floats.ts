/** A binary floating-point type. Its non-negative values, in order, have the bit patterns 0, 1, 2, ... */
export class FloatFormat {
  readonly sign: number;
  readonly smallestNormal: number;
  readonly one: number;
  readonly largest: number;
  /** The infinity, where there is one, and NaNs. */
  readonly nonFinite: readonly number[];
  /** Without its sign, a pattern above this is a NaN. It is the infinity, where there is one. */
  readonly lastNumber: number;
  readonly quietNan: number;
  readonly bias: number;
  readonly mantissaBits: number;

  constructor(exponentBits: number, mantissaBits: number, hasInfinity = true) {
    this.bias = 2 ** (exponentBits - 1) - 1;
    this.mantissaBits = mantissaBits;
    this.sign = 2 ** (exponentBits + mantissaBits);
    this.smallestNormal = 2 ** mantissaBits;
    this.one = this.bias * this.smallestNormal;
    const infinity = this.sign - this.smallestNormal;
    this.largest = hasInfinity ? infinity - 1 : this.sign - 2;
    this.lastNumber = hasInfinity ? infinity : this.largest;
    this.quietNan = hasInfinity ? infinity + this.smallestNormal / 2 : this.sign - 1;
    this.nonFinite = hasInfinity ? [infinity, this.quietNan, this.sign - 1] : [this.sign - 1];
  }

  /** The bits of a magnitude, rounded towards zero. */
  encode(magnitude: number): number {
    DOUBLE.setFloat64(0, magnitude);
    const high = DOUBLE.getUint32(0);
    const exponent = (high >>> 20) - 1023 + this.bias;
    if (exponent < 1) return Math.floor(magnitude * 2 ** (this.bias - 1 + this.mantissaBits));
    const mantissa = ((high << 12) | (DOUBLE.getUint32(4) >>> 20)) >>> (32 - this.mantissaBits);
    return Math.min(exponent * this.smallestNormal + mantissa, this.largest);
  }

  /** The magnitude of finite bits. */
  decode(bits: number): number {
    const exponent = Math.floor(bits / this.smallestNormal);
    const significand = (bits % this.smallestNormal) + (exponent === 0 ? 0 : this.smallestNormal);
    return significand * 2 ** (Math.max(exponent, 1) - this.bias - this.mantissaBits);
  }
}

const DOUBLE = new DataView(new ArrayBuffer(8));

/** Of float64, a number can hold `sign`, `lastNumber` and `quietNan` exactly, but not every pattern. */
export const FLOAT_FORMATS = {
  bfloat16: new FloatFormat(8, 7),
  float16: new FloatFormat(5, 10),
  float32: new FloatFormat(8, 23),
  float64: new FloatFormat(11, 52),
  float8_e4m3fn: new FloatFormat(4, 3, false),
  float8_e5m2: new FloatFormat(5, 2),
} as const;
