import { Decimal } from 'decimal.js';
import { invalid, unknowable } from '../faults.js';
import { LIMITS, pastLimit } from '../limits.js';

const FULL_BITS = 512;
const INTEGER_BITS = 64;
const DOUBLE_BITS = 53;
const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;
const LARGEST_EXPONENT = Math.ceil(LIMITS.numberDigits * Math.log2(10));

/**
 * Terraform's number: mantissa × 2^exponent, rounded to `bits` bits. Literals have 512, counts 64 and the results of
 * pow() and log() 53. The last digits of 1/3 depend on this, so decimal arithmetic cannot stand in.
 */
export class BigFloat {
  private constructor(
    readonly mantissa: bigint,
    readonly exponent: number,
    readonly bits: number,
  ) {}

  static integer(value: number | bigint): BigFloat {
    const bits = typeof value === 'number' ? INTEGER_BITS : Math.max(INTEGER_BITS, bitLength(value));
    return new BigFloat(BigInt(value), 0, bits);
  }

  static double(value: number): BigFloat {
    if (!Number.isFinite(value)) throw invalid('The result is not a finite number.');
    return BigFloat.parse(String(value), DOUBLE_BITS) as BigFloat;
  }

  static parse(text: string, bits: number = FULL_BITS): BigFloat | undefined {
    const [, sign, whole, fraction = '', power = '0'] = DECIMAL.exec(text) ?? [];
    if (whole === undefined) return undefined;
    if (text.length > 2 * LIMITS.numberDigits || Math.abs(Number(power)) > LIMITS.numberDigits) throw tooLong();
    const digits = BigInt(`${sign}${whole}${fraction}`);
    const scale = Number(power) - fraction.length;
    return scale >= 0
      ? BigFloat.rounded(digits * 10n ** BigInt(scale), 0, bits)
      : BigFloat.quotient(digits, 10n ** BigInt(-scale), 0, bits);
  }

  private static rounded(mantissa: bigint, exponent: number, bits: number): BigFloat {
    if (mantissa === 0n) return new BigFloat(0n, 0, bits);
    const length = bitLength(mantissa);
    if (Math.abs(length + exponent) > LARGEST_EXPONENT) throw tooLong();
    const excess = length - bits;
    if (excess <= 0) return new BigFloat(mantissa, exponent, bits);
    const kept = mantissa >> BigInt(excess);
    const rest = mantissa - (kept << BigInt(excess));
    const half = 1n << BigInt(excess - 1);
    const roundsUp = rest > half || (rest === half && (kept & 1n) === 1n);
    return new BigFloat(roundsUp ? kept + 1n : kept, exponent + excess, bits);
  }

  private static quotient(top: bigint, bottom: bigint, exponent: number, bits: number): BigFloat {
    const shift = bits + 2 + bitLength(bottom);
    const scaled = top << BigInt(shift);
    const whole = scaled / bottom;
    // One more bit says that something was left over, which decides a tie.
    const sticky = scaled % bottom === 0n ? 0n : whole < 0n ? -1n : 1n;
    return BigFloat.rounded(whole * 2n + sticky, exponent - shift - 1, bits);
  }

  plus(other: BigFloat): BigFloat {
    const exponent = Math.min(this.exponent, other.exponent);
    const sum = this.scaledTo(exponent) + other.scaledTo(exponent);
    return BigFloat.rounded(sum, exponent, Math.max(this.bits, other.bits));
  }

  minus(other: BigFloat): BigFloat {
    return this.plus(other.negated());
  }

  times(other: BigFloat): BigFloat {
    const product = BigFloat.rounded(this.mantissa * other.mantissa, this.exponent + other.exponent, FULL_BITS);
    const needed = bitLength(product.mantissa) - bitLength(product.mantissa & -product.mantissa) + 1;
    return new BigFloat(product.mantissa, product.exponent, Math.max(this.bits, other.bits, needed));
  }

  dividedBy(other: BigFloat): BigFloat {
    if (other.sign === 0 && this.sign === 0) throw invalid('Zero cannot be divided by zero.');
    if (other.sign === 0)
      throw unknowable('unknown-value', 'This divides by zero. Terraform makes that infinity, which bootcheck lacks.');
    const bits = Math.max(this.bits, other.bits);
    return BigFloat.quotient(this.mantissa, other.mantissa, this.exponent - other.exponent, bits);
  }

  modulo(other: BigFloat): BigFloat {
    if (other.sign === 0) return this;
    const whole = this.dividedBy(other).truncated();
    return this.minus(BigFloat.rounded(other.mantissa * whole, other.exponent, this.bits));
  }

  negated(): BigFloat {
    return new BigFloat(-this.mantissa, this.exponent, this.bits);
  }

  get sign(): number {
    return this.mantissa > 0n ? 1 : this.mantissa < 0n ? -1 : 0;
  }

  compare(other: BigFloat): number {
    return this.minus(other).sign;
  }

  get isInteger(): boolean {
    return this.exponent >= 0 || BigInt.asUintN(-this.exponent, this.mantissa) === 0n;
  }

  floor(): bigint {
    return this.scaledTo(0);
  }

  truncated(): bigint {
    return this.sign < 0 ? -this.negated().floor() : this.floor();
  }

  /** Every decimal digit of the binary value. */
  exact(): Decimal {
    if (this.exponent >= 0) return new Decimal(this.floor().toString());
    return new Decimal(`${this.mantissa * 5n ** BigInt(-this.exponent)}e${this.exponent}`);
  }

  /** The fewest digits that read back as this number, with no exponent. */
  toString(): string {
    if (this.isInteger && bitLength(this.floor()) <= this.bits) return this.floor().toString();
    const exact = this.exact();
    const withDigits = (digits: number): Decimal => exact.toSignificantDigits(digits, Decimal.ROUND_HALF_EVEN);
    let low = 1;
    let high = Math.ceil(this.bits * Math.log10(2)) + 1;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (BigFloat.parse(withDigits(middle).toExponential(), this.bits)?.compare(this) === 0) high = middle;
      else low = middle + 1;
    }
    return withDigits(low).toFixed();
  }

  private scaledTo(exponent: number): bigint {
    return this.mantissa << BigInt(this.exponent - exponent);
  }
}

function bitLength(value: bigint): number {
  const hex = (value < 0n ? -value : value).toString(16);
  return hex.length * 4 + 28 - Math.clz32(Number.parseInt(hex.charAt(0), 16));
}

function tooLong(): Error {
  return pastLimit(`A number is past the limit of ${LIMITS.numberDigits} digits.`);
}
