// The NEON kernels follow the descriptions in gen, which says what each formula does.

#include "textflag.h"

// Go's assembler lacks these. Arguments are register numbers, the result last,
// and each computes n op m on four float32 or int32 lanes.
#define VOP(code, m, n, d) WORD $(code | (m)<<16 | (n)<<5 | (d))
#define ADDF(m, n, d)    VOP(0x4e20d400, m, n, d)
#define SUBF(m, n, d)    VOP(0x4ea0d400, m, n, d)
#define MULF(m, n, d)    VOP(0x6e20dc00, m, n, d)
#define DIVF(m, n, d)    VOP(0x6e20fc00, m, n, d)
#define MAXF(m, n, d)    VOP(0x4e20f400, m, n, d)
#define MINF(m, n, d)    VOP(0x4ea0f400, m, n, d)
#define ABSDIFF(m, n, d) VOP(0x6ea0d400, m, n, d)
#define ADDPAIRS(m, n, d) VOP(0x6e20d400, m, n, d)
#define MAXLANES(n, d)   VOP(0x6e30f800, 0, n, d)
#define SQRTF(n, d)      VOP(0x6ea1f800, 0, n, d)
#define TOFLOAT(n, d)    VOP(0x4e21d800, 0, n, d)
#define TOINT(n, d)      VOP(0x4e21a800, 0, n, d)
#define EXPONENT(n, d)   VOP(0x4f290400, 0, n, d) // signed shift right by 23

#define ZERO(v) VEOR v.B16, v.B16, v.B16
#define ZERO4(a, b, c, d) ZERO(a); ZERO(b); ZERO(c); ZERO(d)

// SPLAT fills v with a constant or an argument; f is the same register as a scalar.
#define SPLAT(value, f, v) FMOVS value, f; VDUP v.S[0], v.S4

// HORNER sets next to c + p·x.
#define HORNER(x, p, c, next) VMOV c.B16, next.B16; VFMLA x.S4, p.S4, next.S4

// ADD4 adds w times V0 to V3 into four sums.
#define ADD4(w, a, b, c, d) \
	VFMLA V0.S4, w.S4, a.S4; \
	VFMLA V1.S4, w.S4, b.S4; \
	VFMLA V2.S4, w.S4, c.S4; \
	VFMLA V3.S4, w.S4, d.S4

#define TILEROW(from, w, a, b, c, d) \
	VLD1R.P (from)(R4), [w.S4]; \
	ADD4(w, a, b, c, d)

// STOREROW writes a row of c: its old values if R9 is set, plus V4 times the sums.
#define STOREROW(a, b, c, d) \
	ZERO4(V0, V1, V2, V3); \
	CBZ    R9, 2(PC); \
	VLD1   (R10), [V0.S4, V1.S4, V2.S4, V3.S4]; \
	VFMLA  a.S4, V4.S4, V0.S4; \
	VFMLA  b.S4, V4.S4, V1.S4; \
	VFMLA  c.S4, V4.S4, V2.S4; \
	VFMLA  d.S4, V4.S4, V3.S4; \
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], (R10)(R8)

// The arguments of the kernels on pairs of rows. Further down, vet would take them for those of the function before.
#define PAIRARGS \
	MOVD values_base+0(FP), R0; \
	MOVD values_len+8(FP), R1; \
	MOVD x_base+24(FP), R2; \
	MOVD y_base+48(FP), R3; \
	MOVD xs_base+72(FP), R4; \
	MOVD ys_base+96(FP), R5; \
	MOVD width+120(FP), R6; \
	LSL  $2, R6

TEXT ·tileNEON(SB), NOSPLIT, $0-125
	MOVD  cols+8(FP), R1
	MOVD  a_base+16(FP), R2
	MOVD  aRow+40(FP), R3
	MOVD  aCol+48(FP), R4
	MOVD  b_base+56(FP), R5
	MOVD  bRow+80(FP), R6
	MOVD  c_base+88(FP), R7
	MOVD  cRow+112(FP), R8
	MOVBU add+124(FP), R9
	LSL   $2, R3
	LSL   $2, R4
	LSL   $2, R6
	LSL   $2, R8

block:
	ZERO4(V8, V9, V10, V11)
	ZERO4(V12, V13, V14, V15)
	ZERO4(V16, V17, V18, V19)
	ZERO4(V20, V21, V22, V23)
	ZERO4(V24, V25, V26, V27)
	ZERO4(V28, V29, V30, V31)
	MOVD depth+0(FP), R0
	MOVD R2, R10
	ADD  R3, R10, R11
	ADD  R3, R11, R12
	ADD  R3, R12, R13
	ADD  R3, R13, R14
	ADD  R3, R14, R15
	MOVD R5, R19

step:
	VLD1.P (R19)(R6), [V0.S4, V1.S4, V2.S4, V3.S4]
	TILEROW(R10, V4, V8, V9, V10, V11)
	TILEROW(R11, V5, V12, V13, V14, V15)
	TILEROW(R12, V6, V16, V17, V18, V19)
	TILEROW(R13, V7, V20, V21, V22, V23)
	TILEROW(R14, V4, V24, V25, V26, V27)
	TILEROW(R15, V5, V28, V29, V30, V31)
	SUBS   $1, R0
	BNE    step

	SPLAT(scale+120(FP), F4, V4)
	MOVD R7, R10
	STOREROW(V8, V9, V10, V11)
	STOREROW(V12, V13, V14, V15)
	STOREROW(V16, V17, V18, V19)
	STOREROW(V20, V21, V22, V23)
	STOREROW(V24, V25, V26, V27)
	STOREROW(V28, V29, V30, V31)
	ADD  $64, R5
	ADD  $64, R7
	SUBS $16, R1
	BGT  block
	RET

#define GATHER(a, b, c, d) \
	VLD1.P 64(R9), [V0.S4, V1.S4, V2.S4, V3.S4]; \
	ADD4(V4, a, b, c, d)

// RELAX finishes the vector of the row whose sum is v, register number n.
#define RELAX(v, n) \
	VLD1   (R1), [V0.S4]; \
	VFMLA  V0.S4, V5.S4, v.S4; \
	VST1.P [v.S4], 16(R1); \
	ABSDIFF(n, 0, 0); \
	VFMLS  v.S4, V6.S4, V0.S4; \
	MAXF(0, 7, 7); \
	ZERO(v)

TEXT ·sweepNEON(SB), NOSPLIT, $0-140
	MOVD   x_base+0(FP), R0
	MOVD   first+24(FP), R1
	MOVD   starts_base+32(FP), R2
	MOVD   starts_len+40(FP), R3
	MOVD   offsets_base+56(FP), R4
	MOVD   weights_base+80(FP), R5
	MOVD   source_base+104(FP), R9
	SPLAT(keep+128(FP), F5, V5)
	SPLAT(slack+132(FP), F6, V6)
	ZERO(V7)
	VLD1.P 64(R9), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD1.P 64(R9), [V20.S4, V21.S4, V22.S4, V23.S4]
	VLD1.P 64(R9), [V24.S4, V25.S4, V26.S4, V27.S4]
	VLD1.P 64(R9), [V28.S4, V29.S4, V30.S4, V31.S4]
	ADD    R1<<8, R0, R1
	MOVW.P 4(R2), R6
	ADD    R6<<2, R4
	ADD    R6<<2, R5
	SUB    $1, R3

row:
	MOVW.P 4(R2), R7

edge:
	CMP     R7, R6
	BGE     finish
	MOVW.P  4(R4), R9
	ADD     R9<<2, R0, R9
	VLD1R.P 4(R5), [V4.S4]
	GATHER(V16, V17, V18, V19)
	GATHER(V20, V21, V22, V23)
	GATHER(V24, V25, V26, V27)
	GATHER(V28, V29, V30, V31)
	ADD     $1, R6
	B       edge

finish:
	RELAX(V16, 16); RELAX(V17, 17); RELAX(V18, 18); RELAX(V19, 19)
	RELAX(V20, 20); RELAX(V21, 21); RELAX(V22, 22); RELAX(V23, 23)
	RELAX(V24, 24); RELAX(V25, 25); RELAX(V26, 26); RELAX(V27, 27)
	RELAX(V28, 28); RELAX(V29, 29); RELAX(V30, 30); RELAX(V31, 31)
	SUBS  $1, R3
	BNE   row
	MAXLANES(7, 0)
	FMOVS F0, ret+136(FP)
	RET

TEXT ·axpyNEON(SB), NOSPLIT, $0-52
	MOVD y_base+0(FP), R0
	MOVD y_len+8(FP), R1
	MOVD x_base+24(FP), R2
	SPLAT(a+48(FP), F4, V4)
	CBZ  R1, done

loop:
	VLD1.P 64(R2), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1   (R0), [V16.S4, V17.S4, V18.S4, V19.S4]
	ADD4(V4, V16, V17, V18, V19)
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R0)
	SUBS   $16, R1
	BGT    loop

done:
	RET

TEXT ·raiseNEON(SB), NOSPLIT, $0-76
	MOVD next_base+48(FP), R3
	MOVD y_base+0(FP), R0
	MOVD y_len+8(FP), R1
	MOVD x_base+24(FP), R2
	ZERO(V7)
	CBZ  R1, done

loop:
	VLD1.P 64(R2), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1   (R0), [V16.S4, V17.S4, V18.S4, V19.S4]
	PRFM   (R3), PLDL1KEEP
	ADD    $64, R3
	MAXF(16, 0, 0); MAXF(17, 1, 1); MAXF(18, 2, 2); MAXF(19, 3, 3)
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	ADDF(1, 0, 0); ADDF(3, 2, 2); ADDF(2, 0, 0); ADDF(0, 7, 7)
	SUBS   $16, R1
	BGT    loop

done:
	ADDPAIRS(7, 7, 7)
	ADDPAIRS(7, 7, 7)
	FMOVS F7, ret+72(FP)
	RET

#define STEP(x, total, low, high) SUBF(4, x, x); ADDF(x, total, total); MINF(total, low, low); MAXF(total, high, high)

TEXT ·walkNEON(SB), NOSPLIT, $0-52
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	MOVD extremes_base+24(FP), R2
	SPLAT(mean+48(FP), F4, V4)
	ZERO4(V16, V17, V18, V19)
	ZERO4(V20, V21, V22, V23)
	ZERO4(V24, V25, V26, V27)
	CBZ  R1, done

loop:
	VLD1.P 64(R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	STEP(0, 16, 20, 24); STEP(1, 17, 21, 25); STEP(2, 18, 22, 26); STEP(3, 19, 23, 27)
	SUBS   $16, R1
	BGT    loop

done:
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R2)
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], 64(R2)
	VST1   [V24.S4, V25.S4, V26.S4, V27.S4], (R2)
	RET

TEXT ·log1pNEON(SB), NOSPLIT, $0-28
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	SPLAT($1.0, F16, V16)
	SPLAT($0.70710678, F17, V17)
	SPLAT($0.69314718, F18, V18)
	SPLAT($0.28571429, F19, V19)
	SPLAT($0.4, F20, V20)
	SPLAT($0.66666667, F21, V21)
	SPLAT($2.0, F22, V22)
	ZERO(V7)
	CBZ  R1, done

loop:
	VLD1   (R0), [V0.S4]
	ADDF(16, 0, 0)
	VSUB   V17.S4, V0.S4, V1.S4
	EXPONENT(1, 1)
	VSHL   $23, V1.S4, V2.S4
	VSUB   V2.S4, V0.S4, V0.S4
	TOFLOAT(1, 1)
	ADDF(16, 0, 2)
	SUBF(16, 0, 0)
	DIVF(2, 0, 0)
	MULF(0, 0, 2)
	HORNER(V2, V19, V20, V3)
	HORNER(V2, V3, V21, V4)
	HORNER(V2, V4, V22, V3)
	MULF(0, 3, 3)
	VFMLA  V1.S4, V18.S4, V3.S4
	VST1.P [V3.S4], 16(R0)
	ADDF(3, 7, 7)
	SUBS   $4, R1
	BGT    loop

done:
	ADDPAIRS(7, 7, 7)
	ADDPAIRS(7, 7, 7)
	FMOVS F7, ret+24(FP)
	RET

#define EXPCONSTANTS \
	SPLAT($1.0, F16, V16); \
	SPLAT($40.0, F17, V17); \
	SPLAT($-40.0, F18, V18); \
	SPLAT($1.44269504, F19, V19); \
	SPLAT($0.693359375, F20, V20); \
	SPLAT($-0.00021219444, F21, V21); \
	SPLAT($0.0013888889, F22, V22); \
	SPLAT($0.0083333333, F23, V23); \
	SPLAT($0.041666667, F24, V24); \
	SPLAT($0.16666667, F25, V25); \
	SPLAT($0.5, F26, V26)

// EXP sets V4 to the exponential of the vector at R0.
#define EXP \
	VLD1  (R0), [V0.S4]; \
	MINF(17, 0, 0); \
	MAXF(18, 0, 0); \
	MULF(19, 0, 2); \
	TOINT(2, 1); \
	TOFLOAT(1, 2); \
	VFMLS V20.S4, V2.S4, V0.S4; \
	VFMLS V21.S4, V2.S4, V0.S4; \
	HORNER(V0, V22, V23, V3); \
	HORNER(V0, V3, V24, V4); \
	HORNER(V0, V4, V25, V3); \
	HORNER(V0, V3, V26, V4); \
	HORNER(V0, V4, V16, V3); \
	HORNER(V0, V3, V16, V4); \
	VSHL  $23, V1.S4, V1.S4; \
	VADD  V1.S4, V4.S4, V4.S4

TEXT ·expNEON(SB), NOSPLIT, $0-24
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	EXPCONSTANTS
	CBZ  R1, done

loop:
	EXP
	VST1.P [V4.S4], 16(R0)
	SUBS   $4, R1
	BGT    loop

done:
	RET

TEXT ·sigmoidNEON(SB), NOSPLIT, $0-24
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	EXPCONSTANTS
	CBZ  R1, done

loop:
	EXP
	ADDF(16, 4, 3)
	DIVF(3, 4, 4)
	VST1.P [V4.S4], 16(R0)
	SUBS   $4, R1
	BGT    loop

done:
	RET

TEXT ·adamNEON(SB), NOSPLIT, $0-104
	MOVD w_base+0(FP), R0
	MOVD w_len+8(FP), R1
	MOVD m_base+24(FP), R2
	MOVD v_base+48(FP), R3
	MOVD g_base+72(FP), R4
	SPLAT(rate+96(FP), F16, V16)
	SPLAT(epsilon+100(FP), F17, V17)
	SPLAT($0.9, F18, V18)
	SPLAT($0.1, F19, V19)
	SPLAT($0.999, F20, V20)
	SPLAT($0.001, F21, V21)
	SPLAT($1e-20, F22, V22)
	SPLAT($1e-32, F23, V23)
	CBZ  R1, done

loop:
	VLD1   (R0), [V0.S4]
	VLD1   (R2), [V1.S4]
	VLD1   (R3), [V2.S4]
	VLD1.P 16(R4), [V3.S4]
	HORNER(V1, V18, V22, V4)
	VFMLA  V3.S4, V19.S4, V4.S4
	SUBF(22, 4, 4)
	VST1.P [V4.S4], 16(R2)
	HORNER(V2, V20, V23, V5)
	MULF(21, 3, 6)
	VFMLA  V3.S4, V6.S4, V5.S4
	VST1.P [V5.S4], 16(R3)
	SQRTF(5, 5)
	ADDF(17, 5, 5)
	DIVF(5, 4, 4)
	VFMLS  V4.S4, V16.S4, V0.S4
	VST1.P [V0.S4], 16(R0)
	SUBS   $4, R1
	BGT    loop

done:
	RET

// FIND points row at the row of matrix that is next in index.
#define FIND(matrix, index, row) MOVW.P 4(index), row; MUL R6, row; ADD matrix, row
#define FINDSINGLE FIND(R2, R4, R8); FIND(R3, R5, R10); MOVD R6, R7
#define FINDGROUP \
	FINDSINGLE; FIND(R2, R4, R9); \
	FIND(R3, R5, R11); FIND(R3, R5, R12); FIND(R3, R5, R13); FIND(R3, R5, R14)

#define STOREDOT(n, f) ADDPAIRS(n, n, n); ADDPAIRS(n, n, n); FMOVS.P f, 4(R0)

TEXT ·dotsSingleNEON(SB), NOSPLIT, $0-128
	PAIRARGS

pair:
	FINDSINGLE
	ZERO4(V16, V17, V18, V19)

along:
	VLD1.P 64(R8), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1.P 64(R10), [V4.S4, V5.S4, V6.S4, V7.S4]
	VFMLA  V0.S4, V4.S4, V16.S4
	VFMLA  V1.S4, V5.S4, V17.S4
	VFMLA  V2.S4, V6.S4, V18.S4
	VFMLA  V3.S4, V7.S4, V19.S4
	SUBS   $64, R7
	BGT    along

	ADDF(17, 16, 16); ADDF(19, 18, 18); ADDF(18, 16, 16)
	STOREDOT(16, F16)
	SUBS $1, R1
	BGT  pair
	RET

#define DOTROW(row, first, second) \
	VLD1.P 16(row), [V2.S4]; \
	VFMLA  V0.S4, V2.S4, first.S4; \
	VFMLA  V1.S4, V2.S4, second.S4

TEXT ·dotsGroupNEON(SB), NOSPLIT, $0-128
	PAIRARGS

group:
	FINDGROUP
	ZERO4(V16, V17, V18, V19)
	ZERO4(V20, V21, V22, V23)
	ZERO(V24); ZERO(V25)

along:
	VLD1.P 16(R8), [V0.S4]
	VLD1.P 16(R9), [V1.S4]
	DOTROW(R10, V16, V21); DOTROW(R11, V17, V22); DOTROW(R12, V18, V23); DOTROW(R13, V19, V24); DOTROW(R14, V20, V25)
	SUBS   $16, R7
	BGT    along

	STOREDOT(16, F16); STOREDOT(17, F17); STOREDOT(18, F18); STOREDOT(19, F19); STOREDOT(20, F20)
	STOREDOT(21, F21); STOREDOT(22, F22); STOREDOT(23, F23); STOREDOT(24, F24); STOREDOT(25, F25)
	SUBS $10, R1
	BGT  group
	RET

TEXT ·attractSingleNEON(SB), NOSPLIT, $0-128
	PAIRARGS

pair:
	FINDSINGLE
	VLD1R.P 4(R0), [V4.S4]

along:
	VLD1   (R8), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1   (R10), [V16.S4, V17.S4, V18.S4, V19.S4]
	HORNER(V4, V16, V0, V20); HORNER(V4, V17, V1, V21); HORNER(V4, V18, V2, V22); HORNER(V4, V19, V3, V23)
	ADD4(V4, V16, V17, V18, V19)
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], 64(R8)
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R10)
	SUBS   $64, R7
	BGT    along

	SUBS $1, R1
	BGT  pair
	RET

// PULL moves a row of y, and adds its pulls on the two rows of x to V3 and V4.
#define PULL(row, first, second) \
	VLD1   (row), [V2.S4]; \
	VFMLA  first.S4, V2.S4, V3.S4; \
	VFMLA  second.S4, V2.S4, V4.S4; \
	VFMLA  first.S4, V0.S4, V2.S4; \
	VFMLA  second.S4, V1.S4, V2.S4; \
	VST1.P [V2.S4], 16(row)

#define MOVE(row, n) VLD1 (row), [V0.S4]; ADDF(n, 0, 0); VST1.P [V0.S4], 16(row)

TEXT ·attractGroupNEON(SB), NOSPLIT, $0-128
	PAIRARGS

group:
	FINDGROUP
	VLD4R.P 16(R0), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD4R.P 16(R0), [V20.S4, V21.S4, V22.S4, V23.S4]
	VLD2R.P 8(R0), [V24.S4, V25.S4]

along:
	VLD1 (R8), [V0.S4]
	VLD1 (R9), [V1.S4]
	ZERO(V3); ZERO(V4)
	PULL(R10, V16, V21); PULL(R11, V17, V22); PULL(R12, V18, V23); PULL(R13, V19, V24); PULL(R14, V20, V25)
	MOVE(R8, 3); MOVE(R9, 4)
	SUBS $16, R7
	BGT  along

	SUBS $10, R1
	BGT  group
	RET
