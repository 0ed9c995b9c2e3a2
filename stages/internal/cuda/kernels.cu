// The kernels behind linalg.Device, where the contracts are. After a change, run ./compile.
#include <cuda_fp16.h>

#define KERNEL extern "C" __global__ void __launch_bounds__(threads)

constexpr int threads = 256; // in every block

struct Matrix {
  float *data;
  int rows, cols, rowStep, colStep;
  __device__ float &operator()(long long i, long long j) const { return data[i * rowStep + j * colStep]; }
};
struct Entry { int row, col; float value; };
struct Pick { int from, to; };

// each gives a thread one column, and a share of the rows.
template <class Visit> __device__ void each(int rows, int cols, Visit visit) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = blockIdx.y * blockDim.y + threadIdx.y; i < rows && j < cols; i += gridDim.y * blockDim.y) visit(i, j);
}

__device__ int threadInBlock() { return threadIdx.y * blockDim.x + threadIdx.x; }

// reduce joins, in a fixed order, the values of the threads that lie a multiple of width apart. The first of them gets the result.
template <class T, class Join> __device__ T reduce(T value, int width, Join join) {
  __shared__ T values[threads];
  int own = threadInBlock();
  for (int half = threads / 2; half >= width; half /= 2) {
    values[own] = value;
    __syncthreads();
    if (own < half) value = join(value, values[own + half]);
    __syncthreads();
  }
  return value;
}

__device__ double total(double value, int width) { return reduce(value, width, [](double a, double b) { return a + b; }); }

KERNEL clear(Matrix m) { each(m.rows, m.cols, [&](int i, int j) { m(i, j) = 0; }); }

KERNEL copy(Matrix dst, Matrix src) { each(dst.rows, dst.cols, [&](int i, int j) { dst(i, j) = src(i, j); }); }

KERNEL addScaled(Matrix y, Matrix x, float scale) { each(y.rows, y.cols, [&](int i, int j) { y(i, j) += scale * x(i, j); }); }

KERNEL addAt(Matrix m, const Entry *entries, int count) {
  each(1, count, [&](int, int k) { m(entries[k].row, entries[k].col) += entries[k].value; });
}

KERNEL addPicked(Matrix dst, Matrix src, const int *rows, int rowCount, const Pick *picks, int pickCount, float scale) {
  each(rowCount, pickCount, [&](int i, int j) { dst(rows[i], picks[j].to) += scale * src(i, picks[j].from); });
}

// A block takes whole columns.
KERNEL powerSums(Matrix m, double *all) {
  double sums[4] = {};
  each(m.rows, m.cols, [&](int i, int j) {
    double x = m(i, j), square = x * x;
    sums[0] += x, sums[1] += square, sums[2] += square * x, sums[3] += square * square;
  });
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  for (int power = 0; power < 4; power++) {
    double sum = total(sums[power], blockDim.x);
    if (threadIdx.y == 0 && j < m.cols) all[4 * j + power] = sum;
  }
}

// largest raises *bits to those of m's largest magnitude. They sort as the magnitudes do.
KERNEL largest(Matrix m, unsigned *bits) {
  float most = 0;
  each(m.rows, m.cols, [&](int i, int j) { most = fmaxf(most, fabsf(m(i, j))); });
  most = reduce(most, 1, [](float a, float b) { return fmaxf(a, b); });
  if (threadInBlock() == 0) atomicMax(bits, __float_as_uint(most));
}

// lift is the power of two that brings a magnitude near the top of float16's range.
__device__ int lift(float magnitude) {
  int exponent;
  frexpf(magnitude, &exponent);
  return 15 - exponent;
}

// split writes m, lifted and padded with zeros, as float16 twice; and once what that rounding left out.
KERNEL split(Matrix m, const float *magnitude, int rows, int cols, int step, __half *high, __half *highAgain, __half *low) {
  int power = lift(*magnitude);
  each(rows, cols, [&](int i, int j) {
    float x = i < m.rows && j < m.cols ? ldexpf(m(i, j), power) : 0;
    long long at = (long long)i * step + j;
    __half rounded = __float2half(x);
    high[at] = highAgain[at] = rounded;
    low[at] = __float2half(x - __half2float(rounded));
  });
}

// factors turns the magnitudes of two matrices into the α and β for the product of their splits.
KERNEL factors(float *first, float *second, float scale, float keep) {
  *first = ldexpf(scale, -lift(*first) - lift(*second));
  *second = keep;
}

// One block of 16 by 16 threads holds the whole matrix in registers.
KERNEL invertSmall(Matrix m) {
  constexpr int side = 16, own = 8;
  __shared__ float pivotRows[2][side * own], pivotCols[2][side * own]; // taking turns saves a barrier
  int x = threadIdx.x, y = threadIdx.y;
  float v[own][own];
#pragma unroll
  for (int at = 0; at < own * own; at++) {
    int i = at / own * side + y, j = at % own * side + x;
    v[at / own][at % own] = i < m.rows && j < m.cols ? m(i, j) : 0;
  }
#pragma unroll
  for (int p = 0; p < own; p++) {
    for (int k = 0; k < side && p * side + k < m.rows; k++) {
      float *row = pivotRows[k % 2], *col = pivotCols[k % 2];
#pragma unroll
      for (int a = 0; a < own; a++) {
        if (y == k) row[a * side + x] = v[p][a];
        if (x == k) col[a * side + y] = v[a][p];
      }
      __syncthreads();
      float scale = 1 / row[p * side + k];
#pragma unroll
      for (int at = 0; at < own * own; at++) {
        int a = at / own, b = at % own;
        bool inRow = a == p && y == k, inCol = b == p && x == k;
        float scaled = inCol ? scale : row[b * side + x] * scale;
        v[a][b] = inRow ? scaled : (inCol ? 0 : v[a][b]) - col[a * side + y] * scaled;
      }
    }
  }
#pragma unroll
  for (int at = 0; at < own * own; at++) {
    int i = at / own * side + y, j = at % own * side + x;
    if (i < m.rows && j < m.cols) m(i, j) = v[at / own][at % own];
  }
}

// addLower adds a block's lower triangle to some rows and columns of a matrix.
KERNEL addLower(Matrix block, float *const *rows, const int *columns) {
  each(block.rows, block.cols, [&](int i, int j) { if (j <= i) rows[i][columns[j]] += block(i, j); });
}

// unbiased rounds x ≥ 0 to float16's precision, up or down by a lottery of its place that is right on average.
__device__ float unbiased(float x, unsigned i, unsigned j) {
  constexpr unsigned dropped = (1 << 13) - 1;
  unsigned hash = i * 0x9e3779b1 + j * 0x85ebca77;
  hash = (hash ^ hash >> 16) * 0x7feb352d;
  hash = (hash ^ hash >> 15) * 0x846ca68b;
  return __uint_as_float((__float_as_uint(x) + (hash >> 19)) & ~dropped);
}

// logRows replaces p with log(1 + p), and adds up its rows, one to a block. If narrow, it packs each as float16 into the row's first half.
KERNEL logRows(Matrix p, int narrow, double *sums) {
  int i = blockIdx.x;
  double sum = 0;
  for (int first = 0; first < p.cols; first += 2 * threads) {
    int j = first + 2 * threadIdx.x;
    float a = j < p.cols ? log1pf(p(i, j)) : 0, b = j < p.cols ? log1pf(p(i, j + 1)) : 0;
    __syncthreads(); // packing overwrites what other threads read
    if (j >= p.cols) continue;
    if (narrow) {
      a = unbiased(a, i, j), b = unbiased(b, i, j + 1);
      *(__half2 *)&p(i, j / 2) = __floats2half2_rn(a, b);
    } else {
      p(i, j) = a, p(i, j + 1) = b;
    }
    sum += a + b;
  }
  sum = total(sum, 1);
  if (threadIdx.x == 0) sums[i] = sum;
}

KERNEL keepWherePositive(Matrix m, Matrix test) { each(m.rows, m.cols, [&](int i, int j) { if (!(test(i, j) > 0)) m(i, j) = 0; }); }

// Unlike fminf, this keeps a NaN, by which training knows that it has diverged.
__device__ float atMost(float x, float limit) { return x > limit ? limit : x; }

KERNEL sigmoid(Matrix m, float limit) { each(m.rows, m.cols, [&](int i, int j) { m(i, j) = 1 / (1 + expf(atMost(-m(i, j), limit))); }); }

KERNEL crossEntropy(Matrix z, const Entry *ones, int count, float limit, double *byBlock) {
  int block = blockIdx.y * gridDim.x + blockIdx.x;
  double sum = 0;
  each(z.rows, z.cols, [&](int i, int j) { sum += log1pf(expf(atMost(z(i, j), limit))); });
  for (int k = block * threads + threadInBlock(); k < count; k += gridDim.x * gridDim.y * threads) sum -= atMost(z(ones[k].row, ones[k].col), limit);
  sum = total(sum, 1);
  if (threadInBlock() == 0) byBlock[block] = sum;
}

KERNEL adam(Matrix weights, Matrix first, Matrix second, Matrix gradient, float firstRate, float secondRate, float rate, float epsilon) {
  each(weights.rows, weights.cols, [&](int i, int j) {
    float g = gradient(i, j), m = first(i, j), v = second(i, j), w = weights(i, j);
    m += firstRate * (g - m), v += secondRate * (g * g - v);
    first(i, j) = m, second(i, j) = v, weights(i, j) = w - rate * m / (sqrtf(v) + epsilon);
  });
}
